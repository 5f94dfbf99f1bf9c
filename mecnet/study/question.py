"""What a study asks, as its folder records it; and whether a new study would lose an answer."""

import json
from pathlib import Path
from typing import Any

from mecnet.portable import with_relative_paths
from mecnet.scenario import Scenario
from mecnet.study.fingerprint import Fingerprint
from mecnet.study.plan import Plan
from mecnet.study.worlds import NOT_OF_THE_WORLD


def question_of(plan: Plan, folder: Path) -> dict[str, Any]:
    """`identity` leaves out all code: after an edit, the same command asks the same."""
    design, base = plan.design, plan.design.base
    values = base.model_dump(mode="json", exclude=set(NOT_OF_THE_WORLD), exclude_defaults=True)
    wrapped = {name: entry for name, entry in base.agents.items() if name not in design.agents}
    on_axes = {id(each): each for point in design.points for each in _tables(point.scenario)}

    def digest(written: Any, *more: Any) -> str:
        return Fingerprint([with_relative_paths(_as_json(written), folder), *more]).digest[:16]

    steps = {
        key: [
            dict(zip((key, *axis.along), step, strict=True))
            for step in zip(axis.values, *axis.along.values(), strict=True)
        ]
        for key, axis in design.keys.axes.items()
    }
    return {
        "kind": design.kind,
        "name": design.name,
        "scenario": base.name,
        "set": _as_json({k: v for k, v in base.overrides.items() if k not in NOT_OF_THE_WORLD}),
        "steps": _as_json(steps),
        "agent_settings": {label: each.description for label, each in plan.entrants.items()},
        "seed": design.seed,
        "runs": design.runs,
        "training": design.training.model_dump(),
        "bound": design.keys.bound,
        "identity": {
            "scenario": digest([values, wrapped], _tables(base)),
            "data": sorted({digest(None, each) for each in on_axes.values()}),
            "agents": {
                label: digest([base.agents.get(label), each.description["use"]], each.identity)
                for label, each in plan.entrants.items()
            },
        },
    }


def lost_by(new: dict[str, Any], old: dict[str, Any]) -> str:
    """Words for what `old` has answered and `new` does not ask; "" if nothing. A sweep may grow."""
    if (old.get("kind"), old.get("name")) != (new["kind"], new["name"]):
        return ", which is another study"
    if not old.get("finished"):
        return ""
    if "identity" not in old:
        return ", from a mecnet that did not record its settings"

    def kept(before: Any, now: Any) -> bool:
        return all(each in now for each in before) if new["kind"] == "sweep" else before == now

    axes = old["steps"].keys() == new["steps"].keys()
    same = {
        "another scenario": old["identity"]["scenario"] == new["identity"]["scenario"],
        "other data": kept(old["identity"]["data"], new["identity"]["data"]),
        "other agents or settings": kept(
            *(each["identity"]["agents"].items() for each in (old, new))
        ),
        "other axes": axes and all(kept(old["steps"][k], new["steps"][k]) for k in old["steps"]),
        "other seeds": kept(
            *(range(each["seed"], each["seed"] + each["runs"]) for each in (old, new))
        ),
        "other training": not old["learners"] or old["training"] == new["training"],
        "the bound": new["bound"] or not old["bound"],
    }
    differences = [words for words, is_same in same.items() if not is_same]
    return f", with {' and '.join(differences)}" if differences else ""


def _tables(scenario: Scenario) -> list[Any]:
    places = [group.place for group in scenario.groups.values()]
    return [getattr(each, "table", None) for each in (*places, *scenario.sections.values())]


def _as_json(value: Any) -> Any:
    def spelt(other: Any) -> str:
        return getattr(other, "__qualname__", None) or str(other)

    return json.loads(json.dumps(value, default=spelt), parse_constant=str)
