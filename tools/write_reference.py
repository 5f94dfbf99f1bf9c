"""Write the pages and the schema that are generated from the code."""

import functools
import inspect
import re
from pathlib import Path
from typing import Any

import json_schema
import key_reference
import typer.main

import mecnet
from mecnet.cli import app
from mecnet.scenario.plugins import signature_of

ROOT = Path(__file__).parents[1]
COMMANDS = """# Commands

Generated from the code; `mecnet COMMAND --help` shows the same. The exit status is 0, or 2 for a
mistake in a file, an option or your own code. Progress and warnings go to standard error.
"""
API = """# Python API

Generated from the code. Everything here is an attribute of `mecnet`. `mecnet.kernels` is for
[compiled agents](agents.md#compiled-agents), and `mecnet.units` has the types of
[settings](agents.md#naming-an-agent).
"""
TOPICS = {
    "Scenarios and runs": ("scenario", "topology", "topology.graph", "engine", "results", "checks"),
    "Studies, maps and reports": ("study", "viz.maps", "viz.reports"),
    "Agents": ("control",),
    "Training": ("training", "envs.parallel"),
    "Your own models": ("scenario.models",),
    "Errors": ("errors",),
}
# What a page lists, later versions must keep. So these stay out, as do the constructors of GIVEN.
INTERNAL = re.compile(
    r"_.*|model_.*|written|workload|varying_keys|demand_hz|harvest_moments_j|income_j|with_runs|radio_bands"
    r"|path_loss_of|relays|sections|own_code|code_files|groups|group_key|placement_order|settings"
    r"|route_rows|capacity_rows|expire|row|restore|with_one_more_slot"
    r"|leaves_reach_open|overrides|name"
)
GIVEN = ("Network", "Result", "Observation", "Device", "Route", "Features", "Arena")


def command_sections(command: Any, words: str) -> list[str]:
    if inner := getattr(command, "commands", None):
        return [line for name in inner for line in command_sections(inner[name], f"{words} {name}")]
    usage, rows = [words], []
    for each in command.params:
        value = "" if getattr(each, "is_flag", False) else each.metavar or each.name.upper()
        spelt = f"{each.opts[0]} {value}".strip() if each.param_type_name == "option" else value
        usage += [spelt] * each.required
        rows.append(f"| `{spelt}` | {each.help or ''} |")
    table = ["| Argument | Meaning |", "|---|---|", *rows, ""] if rows else []
    return [f"## {words}\n", f"    {' '.join(usage)}\n", f"{command.help}\n", *table]


def signature(name: str, value: Any) -> str:
    """Without annotations, which would bury the names and defaults."""
    if inspect.isclass(value) and issubclass(value, tuple):
        return f"{name}({', '.join(inspect.get_annotations(value))})"
    if name in GIVEN or (inspect.isclass(value) and "__init__" not in vars(value)):
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in signature_of(value).parameters.values()
        if not each.name.startswith("_") and each.name not in ("self", "cls")
    ]
    return name + re.sub(r"<built-in function (\w+)>", r"\1", str(inspect.Signature(parameters)))


def member_rows(kind: type) -> list[str]:
    """Documented methods and properties: its own, and those of bases that have no entry."""
    bases = [
        base
        for base in kind.__mro__[1:]
        if base.__module__.startswith("mecnet") and base.__name__ not in mecnet.__all__
    ]
    rows = []
    for name, member in {k: v for each in (*bases, kind) for k, v in vars(each).items()}.items():
        inner = (getattr(member, key, None) for key in ("fget", "func", "__func__"))
        function = next(filter(None, inner), member)
        if inspect.isfunction(function) and function.__doc__ and not INTERNAL.fullmatch(name):
            is_value = isinstance(member, property | functools.cached_property)
            summary = " ".join(inspect.cleandoc(function.__doc__).partition("\n\n")[0].split())
            rows.append(f"| `{name if is_value else signature(name, function)}` | {summary} |")
    return ["| Member | Meaning |", "|---|---|", *rows, ""] if rows else []


def api_page() -> str:
    lines = [API]
    assert {home for homes in TOPICS.values() for home in homes} == mecnet._HOMES.keys()
    for topic, homes in TOPICS.items():
        lines.append(f"## {topic}\n")
        for name in (name for home in homes for name in mecnet._HOMES[home]):
            if not inspect.ismodule(value := getattr(mecnet, name)):
                about = inspect.cleandoc(value.__doc__ or "")
                call = [f"    {shown}\n"] if (shown := signature(name, value)) != name else []
                lines += [f"### {name}\n", *call, f"{about}\n"]
                lines += member_rows(value) if inspect.isclass(value) else []
    return "\n".join(lines)


def generated() -> dict[Path, str]:
    commands = command_sections(typer.main.get_command(app), "mecnet")
    return {
        ROOT / "docs" / "keys.md": key_reference.page(),
        ROOT / "docs" / "commands.md": "\n".join([COMMANDS, *commands]),
        ROOT / "docs" / "api.md": api_page(),
        ROOT / "scenarios" / "mecnet.schema.json": json_schema.text(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
