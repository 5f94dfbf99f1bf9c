"""Install a wheel of this checkout in a new environment, and follow the tutorial outside it.

First without the extras, where what needs one must say so; then with them.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
_SOLAR = "devices.phone.harvest={model: solar, file: sun.csv, area: 1 cm2, efficiency: 0.2}"
_TMY3_START = """1,Somewhere,NC,-5.0,36.1,-79.9,273
Date (MM/DD/YYYY),Time (HH:MM),GHI (W/m^2)
01/01/1988,01:00,0
"""
_COPY_YEAR = (
    "import pvlib, shutil; shutil.copy(pvlib.__path__[0] + '/data/723170TYA.CSV', 'sun.csv')"
)
_ON_A_CLUSTER = """
import distributed, mecnet
with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
    found = mecnet.compare("eh-mec", ["greedy", "local"], runs=2, bound=False, cluster=cluster)
assert not found.failures and len(found.runs) == 4
"""


class Newcomer:
    def __init__(self, folder: Path) -> None:
        self.programs, self.home = folder / "venv" / "bin", folder / "home"
        subprocess.run([sys.executable, "-m", "venv", self.programs.parent], check=True)
        self.home.mkdir()

    def run(self, *words: str | Path, lacking: str = "") -> None:
        """With `lacking`, it must fail, with one line that names this extra."""
        print("$", *words, flush=True)
        command = [self.programs / words[0], *words[1:]]
        done = subprocess.run(command, cwd=self.home, capture_output=True, text=True)
        last = done.stderr.strip().rpartition("\n")[2]
        told = done.returncode == 2 and f"[{lacking}]" in last and "Traceback" not in done.stderr
        if not (told if lacking else done.returncode == 0):
            sys.exit(f"{done.stdout}{done.stderr}exit status {done.returncode}")


def tutorial(home: Path) -> list[list[str]]:
    """Write its files, and return its commands."""
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"^```yaml (\S+)\n(.*?)^```", text, re.S | re.M):
        (home / name).write_text(content, encoding="utf-8")
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.S | re.M)
    return [shlex.split(line) for block in blocks for line in block.splitlines()]


def build_wheel(user: Newcomer, folder: Path) -> Path:
    """From the files that git knows or would add, so that nothing stale gets in."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    user.run("pip", "wheel", "--no-deps", "--wheel-dir", folder, folder)
    return next(folder.glob("*.whl"))


def main(folder: Path) -> None:
    user = Newcomer(folder)
    wheel, commands = build_wheel(user, folder / "source"), tutorial(user.home)
    training = next(index for index, words in enumerate(commands) if words[1] == "train")
    user.run("pip", "install", wheel)
    for words in commands[:training]:
        user.run(*words)
    user.run("mecnet", "sweep", "eh-v", "--runs", "2", "--out", "bundled")
    user.run(*commands[training], lacking="learn")
    (user.home / "sun.csv").write_text(_TMY3_START, "utf-8")
    user.run("mecnet", "run", "eh-mec", "--set", _SOLAR, lacking="solar")
    user.run(
        "mecnet",
        "sweep",
        "load.yaml",
        "--cluster",
        "127.0.0.1:1",
        "--out",
        "far",
        lacking="cluster",
    )

    user.run("pip", "install", "-c", ROOT / "constraints.txt", f"{wheel}[learn,cluster,solar]")
    for words in commands[training:]:
        user.run(*words)
    user.run("python", "-c", _COPY_YEAR)
    user.run("mecnet", "run", "eh-mec", "--set", _SOLAR)
    user.run("python", "-c", _ON_A_CLUSTER)
    print("The wheel works, with and without the extras.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
