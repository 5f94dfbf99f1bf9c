PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4

.PHONY: demo test learning bounds-check wheel lowest bench baselines learners figures

demo: .venv/installed
	$(BIN)/python tools/demo.py

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) --dist loadfile -m "not learning"

learning: .venv/installed-dev
	$(PYTEST) -m learning

bounds-check: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/bounds-check $(PYTEST) \
		tests/test_against_oracle.py tests/test_long_queues.py

lowest: | $(BIN)/python
	$(BIN)/python tools/try_lowest.py

wheel: | $(BIN)/python
	$(BIN)/python tools/try_wheel.py

bench: .venv/installed-bench
	$(BIN)/python tools/bench.py

baselines: .venv/installed
	$(BIN)/python tools/baselines.py

learners: .venv/installed-dev
	$(BIN)/python tools/learners.py

figures: .venv/installed-dev
	$(BIN)/python tools/figures.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: constraints.txt setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed

# mobile-env asks for pygame, which has no build for this Python; pygame-ce is the same module.
.venv/installed-bench: .venv/installed-dev
	$(BIN)/python -m pip install -q pygame-ce shapely svgpath2mpl
	$(BIN)/python -m pip install -q --no-deps "mobile-env>=2"
	touch $@
