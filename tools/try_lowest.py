"""Install the lowest versions that setup.cfg allows in a new environment, and run tests there.

Arguments go to pytest, in place of the tests that use every dependency once.
"""

import configparser
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
EXTRAS = ("learn", "cluster", "solar")
TESTS = (
    *("released", "cli", "compiling", "folders", "scenario_files", "placement", "traces"),
    *("published_files", "dialects", "distributions"),
    *("solar_files", "maps", "reports", "studies", "study_workers", "envs", "learners"),
)
_NEEDS_MORE = "not learning and not stable_baselines"


def lowest_versions() -> list[str]:
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    lists = [setup["options"]["install_requires"]]
    lists += [setup["options.extras_require"][extra] for extra in EXTRAS]
    return [each.partition(",")[0].replace(">=", "==") for each in "\n".join(lists).split()]


def main(folder: Path, arguments: list[str]) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    python = [str(folder / "venv" / "bin" / "python"), "-m"]
    wanted = ["-e", f".[{','.join(EXTRAS)}]", *lowest_versions(), "pytest", "pytest-xdist"]
    subprocess.run([*python, "pip", "install", "-q", *wanted], cwd=ROOT, check=True)
    tests = arguments or ["-k", _NEEDS_MORE, *(f"tests/test_{name}.py" for name in TESTS)]
    command = [*python, "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    subprocess.run([*command, *tests], cwd=ROOT, env=environment, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:])
