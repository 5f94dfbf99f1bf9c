"""`mecnet list`."""

import importlib.metadata
import inspect

from mecnet.cli.terminal import print_table


def command() -> None:
    """List the bundled scenarios, topologies and studies, and the installed agents."""
    from mecnet.control.registry import registered
    from mecnet.scenario import bundled
    from mecnet.scenario.yaml_reader import read_yaml
    from mecnet.study.design import bundled_studies

    for title, kind in (("scenario", "scenarios"), ("topology", "topologies")):
        rows = (
            (name, path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "))
            for name, path in bundled(kind).items()
        )
        print_table((title, ""), rows, numeric=False)
        print()
    studies = (
        (name, read_yaml(path.read_bytes(), name).plain()["title"])
        for name, path in bundled_studies().items()
    )
    print_table(("study", ""), studies, numeric=False)
    print()
    agents = ((name, _about(point)) for name, point in registered().items())
    print_table(("agent", ""), agents, numeric=False)


def _about(point: importlib.metadata.EntryPoint) -> str:
    try:
        return inspect.cleandoc(point.load().__doc__ or "").partition("\n")[0]
    except Exception as error:  # one broken plug-in must not hide the others
        return f"cannot be loaded: {error}"
