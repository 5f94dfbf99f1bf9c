"""The look of figures for a two-column paper."""

import contextlib
import io
import textwrap
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from mecnet.errors import printable
from mecnet.results.intervals import BOUND
from mecnet.results.ranking import MARK
from mecnet.results.study import Study

COLUMN_IN, PAGE_IN = 3.5, 7.16
# After Okabe and Ito's colours for the colour-blind, in an order that alternates dark and light.
_COLOURS = ("#0072B2", "#E69F00", "#007A59", "#CC79A7", "#B84A00", "#56B4E9", "#5B2C83", "#8C8C8C")
_MARKERS = "os^Dv<P>Xph*"
_DASHES = ((), (4, 1.5), (5, 1.2, 1, 1.2), (1.2, 1.2), (6, 1.5, 1, 1.2, 1, 1.5))
BOUND_LINE = {"color": "black", "linewidth": 0.8, "linestyle": (0, (1, 1.5))}
_UNDONE = f"{MARK.strip()} leaves work undone, which its figures do not count"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "legend.columnspacing": 1.2,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.9,
    "savefig.dpi": 300,
    "text.usetex": False,  # these two keep a `$` in a name a dollar sign
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse type 3 fonts
    "svg.hashsalt": "mecnet",
}


@contextlib.contextmanager
def paper_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


class PaperFigure(Figure):
    """Keeps its style whenever it is saved, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with paper_style():
            super().savefig(*arguments, **options)

    def fix_layout(self) -> None:
        """Lay it out now, and not again for each file."""
        if engine := self.get_layout_engine():
            with paper_style():
                engine.execute(self)
        self.set_layout_engine(None)

    def image(self, kind: str, **options: Any) -> bytes:
        """The bytes of a `pdf`, `svg` or `png` file. They hold no date."""
        file = io.BytesIO()
        dates = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
        self.savefig(file, format=kind, metadata=dates.get(kind), **options)
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.image("png", dpi=150)


def _line_style(index: int) -> dict[str, Any]:
    """Marker, fill and dashes tell lines apart without their colours."""
    colour = _COLOURS[index % len(_COLOURS)]
    return {
        "color": colour,
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "none" if index % 2 else colour,
        "markersize": 5 if index % 2 else 3.5,  # so that one shows around another
        "linestyle": (0, _DASHES[index % len(_DASHES)]),
    }


def agent_style(agents: list[str], agent: str) -> dict[str, Any]:
    return BOUND_LINE if agent == BOUND else _line_style(agents.index(agent))


def note_undone(figure: Figure, study: Study, *other_notes: str) -> None:
    """Explain the mark of `Study.marked_names` beneath the figure."""
    notes = [*other_notes, *[_UNDONE] * (not study.summary.ranked.all())]
    if notes:
        figure.set_figheight(figure.get_figheight() + 0.13 * len(notes))
        figure.supxlabel("\n".join(notes), size=7)


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…")
