"""`mecnet.show`: the map of a scenario or of a bare topology."""

import functools
import html
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mecnet.errors import printable
from mecnet.scenario import Scenario, ScenarioLike
from mecnet.scenario.bare import load_layout
from mecnet.scenario.nodes import Node
from mecnet.topology import build_network
from mecnet.viz.saving import free_path, save
from mecnet.viz.scene import scene_of

if TYPE_CHECKING:
    import networkx as nx

    from mecnet.viz.paper import PaperFigure

SUFFIXES = (".png", ".svg", ".pdf", ".html", ".graphml")


class Map:
    """One run's network. A notebook shows it as a picture or, if `interactive`, as a page."""

    def __init__(self, scenario: Scenario, title: str, interactive: bool = False) -> None:
        self.title, self.interactive = printable(title), interactive
        self.scene = scene_of(build_network(scenario, [scenario.seed]))

    @functools.cached_property
    def figure(self) -> PaperFigure:
        """Changes to it show in the pictures that `save` writes."""
        from mecnet.viz.map_figure import draw_map

        return draw_map(self.scene, self.title)

    @functools.cached_property
    def graph(self) -> nx.DiGraph:
        from mecnet.topology.graph import graph_of

        return graph_of(self.scene.network)

    def save(self, out: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write a .png, .svg, .pdf, .html or .graphml file."""
        path = free_path(out, SUFFIXES, overwrite)
        return save(path, self._as(path.suffix.lower()[1:]))

    def _as(self, kind: str) -> bytes:
        if kind == "html":
            from mecnet.viz.pages import render
            from mecnet.viz.scene_data import scene_data

            data = scene_data(self.scene)
            return render("map", title=self.title, scene=self.scene, data=data).encode()
        if kind == "graphml":
            import networkx as nx

            nx.write_graphml(self.graph, file := io.BytesIO(), named_key_ids=True)
            return file.getvalue()
        return self.figure.image(kind, dpi=200, bbox_inches="tight", pad_inches=0.08)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.interactive:
            page = html.escape(self._as("html").decode())
            frame = f'<iframe srcdoc="{page}" style="width:100%;height:720px;border:0"></iframe>'
            return {"text/html": frame}, {}
        return {"image/png": self._as("png")}, {"image/png": {"width": 700}}

    def __repr__(self) -> str:
        return f"Map({', '.join(repr(layer.label) for layer in self.scene.layers)})"


def show(
    scenario: ScenarioLike,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    title: str | None = None,
    interactive: bool = False,
    overwrite: bool = False,
) -> Map:
    """Map a scenario or a bare topology, as the run with `seed` places it.

    `out` is a .png, .svg, .pdf, .html or .graphml file. `overrides` are as for `mecnet.load`.
    """
    nodes = [(key, Node.of(value, f"override {key}")) for key, value in (overrides or {}).items()]
    if title is None:
        title = Path(scenario).stem if isinstance(scenario, str | os.PathLike) else ""
    drawn = Map(load_layout(scenario, nodes, seed), title, interactive)
    if out is not None:
        drawn.save(out, overwrite)
    return drawn
