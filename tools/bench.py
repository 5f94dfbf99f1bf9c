"""Measure speed and memory: `python tools/bench.py [SECTION]...`.

Rates are the best of three. Only ratios from one run of this script are comparable.
"""

import importlib
import sys

# Commands come first, before any large import: a child's peak memory is at least its parent's.
MODULES = {
    "commands": ("commands", "outputs"),
    "engine": ("engine", "three_tier", "interfaces", "task_log", "cores"),
    "features": ("features", "traces"),
    "sweeps": ("speedup", "overhead"),
    "decisions": ("decisions",),
    "learning": ("environments", "adapters", "learning"),
}

if __name__ == "__main__":
    homes = {section: module for module, sections in MODULES.items() for section in sections}
    for name in sys.argv[1:] or homes:
        getattr(importlib.import_module(f"benchmarks.{homes[name]}"), name)()
        print()
