"""A scene as a matplotlib figure."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.transforms import ScaledTranslation
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]

from mecnet.viz.paper import PaperFigure
from mecnet.viz.scene import INKS, Layer, Scene
from mecnet.viz.wording import counted

_MAP_IN = 6.0
_VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
_MARKERS = {"macro": ("^", 12.0), "small": ("s", 8.0), "device": ("o", 5.5)}
_MOST_LINKS = 3000  # more would hide the nodes
_MOST_VECTOR_MARKS = 5000  # more make a PDF slow to open
_MOST_NUMBERED, _MOST_HELPERS_DRAWN = 30, 6
_HALO = [withStroke(linewidth=2, foreground="white")]

Legend = dict[str, Artist]


def draw_map(scene: Scene, title: str) -> PaperFigure:
    (left_m, bottom_m), (right_m, top_m) = scene.bounds_m
    figure = PaperFigure(dpi=200)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(left_m, right_m), ylim=(bottom_m, top_m), aspect="equal")
    axes.set_title(title, loc="left", color=INKS["text"], fontsize=11, **_VERBATIM)
    _draw_frame(axes)
    legend = {layer.label: _draw_nodes(axes, scene, layer) for layer in scene.layers}
    legend |= _draw_helpers(axes, scene) | _draw_links(axes, scene) | _draw_cells(axes, scene)
    _number_stations(axes, scene)
    _draw_scale(axes, right_m - left_m)
    columns = max(min(3, 115 // (max(map(len, legend)) + 6)), 1)
    style: dict[str, Any] = {"frameon": False, "fontsize": 8, "labelcolor": INKS["text"]}
    box = figure.legend(legend.values(), legend, loc="lower center", ncols=columns, **style)
    for text in box.get_texts():
        text.set(**_VERBATIM)

    # By hand, since matplotlib's layouts crop the title of axes with a fixed aspect.
    map_in = min(_MAP_IN * (top_m - bottom_m) / (right_m - left_m), _MAP_IN)
    below_in = 0.6 + 0.17 * math.ceil(len(legend) / columns)
    width_in, height_in = _MAP_IN + 1, below_in + map_in + 0.4
    figure.set_size_inches(width_in, height_in)
    axes.set_position(
        (0.8 / width_in, below_in / height_in, _MAP_IN / width_in, map_in / height_in)
    )
    return figure


def _draw_frame(axes: Axes) -> None:
    axes.set_xlabel("x (m)", color=INKS["muted"], fontsize=8)
    axes.set_ylabel("y (m)", color=INKS["muted"], fontsize=8)
    axes.tick_params(labelsize=7.5, color=INKS["border"], labelcolor=INKS["muted"], length=3)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.spines[:].set_color(INKS["border"])


def _shrink(count: int, roomy: int) -> float:
    """The factor on a mark's width, which falls once there are more than `roomy` marks."""
    return max(min((roomy / max(count, 1)) ** 0.3, 1.0), 0.1)


def _draw_nodes(axes: Axes, scene: Scene, layer: Layer) -> Artist:
    marker, size = _MARKERS[layer.tier]
    style: dict[str, Any] = {"marker": marker, "color": layer.colour, "linestyle": ""}
    if layer.tier == "device":
        points_m, shrink, zorder = scene.devices_m, _shrink(len(scene.devices_m), 60), 4
    else:
        peers = sum(len(other.members) for other in scene.layers if other.tier == layer.tier)
        points_m, shrink = scene.stations_m, _shrink(peers, 16)
        zorder = 6 if layer.tier == "macro" else 5
    crowded = layer.tier == "device" and len(points_m) > _MOST_VECTOR_MARKS
    axes.plot(
        *points_m[layer.members].T,
        markersize=size * shrink * (1.4 if crowded else 1),
        markeredgecolor="white",
        markeredgewidth=0 if crowded else 0.9 * shrink,
        alpha=0.45 if crowded else 1,
        rasterized=len(layer.members) > _MOST_VECTOR_MARKS,
        snap=False,
        zorder=zorder,
        **style,
    )
    return Line2D([], [], markersize=0.55 * size + 1.5, markeredgewidth=0, **style)


def _draw_helpers(axes: Axes, scene: Scene) -> Legend:
    """Helpers have no positions of their own, so they fan out above their station."""
    if not scene.helpers.any():
        return {}
    shrink = _shrink(int(np.count_nonzero(scene.helpers)), 12)
    style: dict[str, Any] = {
        "marker": "D",
        "color": INKS["helper"],
        "linestyle": "",
        "mec": "white",
    }
    drawn = np.minimum(scene.helpers, _MOST_HELPERS_DRAWN)
    for count in np.unique(drawn[drawn > 0]):
        points_m = scene.stations_m[drawn == count]
        for angle in (np.arange(count) - (count - 1) / 2) * math.radians(36):
            x_in, y_in = shrink * math.sin(angle) / 6, shrink * math.cos(angle) / 6
            shifted = axes.transData + ScaledTranslation(x_in, y_in, axes.figure.dpi_scale_trans)
            sizes: dict[str, Any] = {"ms": 4.2 * shrink, "mew": 0.5 * shrink}
            axes.plot(*points_m.T, transform=shifted, zorder=6, **sizes, **style)
    label = counted(scene.helpers.sum(), "D2D helper")
    if (drawn < scene.helpers).any():
        label += f" (up to {_MOST_HELPERS_DRAWN} drawn per station)"
    return {label: Line2D([], [], markersize=5, **style)}


def _draw_links(axes: Axes, scene: Scene) -> Legend:
    nearest = scene.backhaul[:, 2] == 0
    backhaul: dict[str, Any] = {"color": INKS["backhaul"], "zorder": 3}
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "access to the nearest station": (
            (scene.devices_m, scene.access),
            {"color": INKS["access"], "lw": 0.9, "zorder": 2},
        ),
        "backhaul to the nearest macro": (
            (scene.stations_m, scene.backhaul[nearest]),
            backhaul | {"lw": 1.4},
        ),
        "backhaul to others in reach": (
            (scene.stations_m, scene.backhaul[~nearest][: None if nearest.sum() <= 30 else 0]),
            backhaul | {"lw": 0.7, "ls": (0, (4, 3)), "alpha": 0.6},
        ),
    }
    legend: Legend = {}
    for label, ((from_m, links), style) in kinds.items():
        if 0 < len(links) <= _MOST_LINKS:
            ends_m = [from_m[links[:, 0]], scene.stations_m[links[:, 1]]]
            path_m = np.stack([*ends_m, np.full((len(links), 2), np.nan)], axis=1).reshape(-1, 2)
            axes.plot(*path_m.T, **style | {"lw": style["lw"] * _shrink(len(links), 30)})
            legend[label] = Line2D([], [], **style)
    return legend


def _draw_cells(axes: Axes, scene: Scene) -> Legend:
    legend: Legend = {}
    for tier in ("macro", "small"):
        stations = (s for layer in scene.layers if layer.tier == tier for s in layer.members)
        if cells := [scene.cells[station] for station in stations if station in scene.cells]:
            style: dict[str, Any] = {"facecolor": INKS[f"{tier}_cell"], "edgecolor": INKS["border"]}
            width = 0.8 * _shrink(len(scene.cells), 30)
            axes.add_collection(PolyCollection(cells, lw=width, zorder=0, **style), autolim=False)
            legend[f"coverage of a {tier} station"] = Patch(lw=0.8, **style)
    return legend


def _number_stations(axes: Axes, scene: Scene) -> None:
    """With the numbers that the task table uses."""
    if len(scene.stations_m) > _MOST_NUMBERED:
        return
    numbers: dict[tuple[float, float], list[str]] = {}
    for station, (x_m, y_m) in enumerate(scene.stations_m):
        numbers.setdefault((x_m, y_m), []).append(str(station))
    style: dict[str, Any] = {"color": INKS["text"], "fontsize": 7.5, "path_effects": _HALO}
    for spot_m, here in numbers.items():
        text = ", ".join(here)
        axes.annotate(text, spot_m, (7, -11), textcoords="offset points", zorder=7, **style)


def _draw_scale(axes: Axes, width_m: float) -> None:
    decade_m = 10.0 ** math.floor(math.log10(width_m / 4))
    length_m = max(step * decade_m for step in (1, 2, 5) if step * decade_m <= width_m / 3.999)
    bar = AnchoredSizeBar(
        axes.transData,
        length_m,
        f"{length_m:g} m",
        "lower left",
        pad=0.7,
        sep=3,
        frameon=False,
        size_vertical=width_m / 400,
        color=INKS["text"],
        label_top=True,
        fontproperties=FontProperties(size=8),
    )
    bar.set_zorder(8)
    axes.add_artist(bar)
