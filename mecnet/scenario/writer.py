"""Writing a scenario with every value spelt out, so that it repeats a run exactly."""

import functools
import operator
import re
from pathlib import Path

import numpy as np
import yaml

from mecnet.scenario.position_files import PositionFile
from mecnet.scenario.schema import Scenario

DATA_COPY = re.compile(r"scenario\.(place|harvest|arrivals|mobility)-\d+\.csv")
_MAX_INLINE_POSITIONS = 1000


class _Dumper(yaml.SafeDumper):
    """Quotes text that starts like a number: PyYAML leaves `1e3` bare, and we would read 1000."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, style=None if text[:1].isalpha() else '"'
        )


_Dumper.add_representer(str, _Dumper.represent_text)


def write_scenario(scenario: Scenario, path: Path) -> None:
    """Write `path`, and beside it a copy of what came from each data file."""
    data = scenario.model_dump(mode="json", exclude_none=True)
    for number, ((kind, name), group) in enumerate(scenario.groups.items()):
        table = group.place.table
        if len(group.place.at or ()) > _MAX_INLINE_POSITIONS:
            table = PositionFile(np.array(group.place.at), geographic=False)
        if table:
            file = f"scenario.place-{number}.csv"
            table.write(path.with_name(file))
            data[kind][name]["place"] = {"file": file}
        for key, section in group.sections.items():
            if table := getattr(section, "table", None):
                file = f"scenario.{key[-1]}-{number}.csv"
                table.write(path.with_name(file))
                functools.reduce(operator.getitem, key, data[kind][name])["file"] = file
    text = yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    path.write_text(text, encoding="utf-8")
