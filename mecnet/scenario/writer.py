"""Writing a scenario with every value spelt out, so that it repeats a run exactly."""

import functools
import operator
from pathlib import Path

import numpy as np
import yaml

from mecnet.datafiles.traces import PositionFile
from mecnet.portable import relative_path
from mecnet.scenario.file_keys import HOW_TO_READ
from mecnet.scenario.plugins import map_paths
from mecnet.scenario.provenance import Provenance
from mecnet.scenario.schema import Scenario
from mecnet.storing import write_atomically, writing

SCENARIO = "scenario.yaml"
_MAX_INLINE_POSITIONS = 1000


class _Dumper(yaml.SafeDumper):
    """Quotes text that starts like a number: PyYAML leaves `1e3` bare, and we would read 1000."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, style=None if text[:1].isalpha() else '"'
        )


_Dumper.add_representer(str, _Dumper.represent_text)


def write_scenario(scenario: Scenario, path: Path, home: Path | None = None) -> None:
    """Write `path`, and beside it a copy of what came from each data file.

    Paths are relative to the folder `home`, if the files will move there.
    """
    folder = path.parent
    data = scenario.model_dump(mode="json", exclude_none=True)
    data["provenance"] = (scenario.provenance or Provenance()).model_dump()
    references = [
        (data, "agent"),
        *((e, "use") for e in (*data["agents"].values(), *data["processes"])),
    ]
    references += [
        (functools.reduce(operator.getitem, k, data), "model") for k in scenario.sections
    ]
    for holder, name in references:
        if name in holder:
            holder[name] = map_paths(holder[name], lambda path: relative_path(path, home or folder))
    for number, ((kind, name), group) in enumerate(scenario.groups.items()):
        table = group.place.table
        if len(group.place.at or ()) > _MAX_INLINE_POSITIONS:
            table = PositionFile(np.array(group.place.at), geographic=False)
        if table:
            file = f"scenario.place-{number}.csv"
            with writing(folder / file):
                table.write(folder / file)
            data[kind][name]["place"] = {"file": file}
        for key, section in group.sections.items():
            if table := getattr(section, "table", None):
                file = f"scenario.{key[-1]}-{number}.csv"
                with writing(folder / file):
                    table.write(folder / file)
                own = functools.reduce(operator.getitem, key, data[kind][name])
                own["file"] = file
                for obsolete in own.keys() & HOW_TO_READ:
                    del own[obsolete]
    text = yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    write_atomically(path, text.encode())
