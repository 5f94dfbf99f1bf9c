"""`mecnet new`."""

import keyword
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from mecnet.errors import UserError

app = typer.Typer(help="Write a file to start from.", no_args_is_help=True)

_AGENT = '''"""An offloading agent for mecnet.

mecnet check eh-mec --agent {file}:{name}
mecnet run eh-mec --agent {file}:{name} --runs 10
"""

import mecnet


class {name}(mecnet.DeviceAgent):
    """Takes the cheapest feasible option, counting on only a part of each station."""

    class Settings(mecnet.Settings):
        share: mecnet.units.Share = 0.5
        power_share: mecnet.units.Share = 0.1

    def decide(self, device):
        """Called for each device that has a task waiting. Your algorithm goes here."""
        share, power_w = self.settings.share, self.settings.power_share * device.max_tx_power_w
        options = [mecnet.Local(part * device.max_cpu_hz) for part in (0.5, 1)]
        options += [mecnet.Offload(route, power_w, share, share) for route in device.routes]

        best, least_cost = mecnet.Drop(), float("inf")
        for option in options:
            estimate = device.estimate(option)
            if estimate.feasible and estimate.cost < least_cost:
                best, least_cost = option, estimate.cost
        return best
'''


@app.command("agent")
def agent(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as my-agent.")]) -> None:
    """Write a working agent to edit."""
    stem = name.removesuffix(".py").replace("-", "_")
    class_name = "".join(word[:1].upper() + word[1:] for word in stem.split("_"))
    if not re.fullmatch(r"[A-Za-z]\w*", stem, re.ASCII) or keyword.iskeyword(class_name):
        raise UserError(
            f"expected a name of letters, digits, - and _, such as my-agent; got {name!r}"
        )
    if stem == "mecnet" or stem in sys.stdlib_module_names:
        raise UserError(f"{stem}.py would hide the Python module {stem}; choose another name")
    path = Path(f"{stem}.py")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_AGENT.format(file=path, name=class_name))
    except FileExistsError:
        raise UserError(f"{path} exists already; choose another name") from None
    print(f"Wrote {path}. Try it with:\n\n    mecnet check eh-mec --agent {path}:{class_name}")
