"""A study as Python returns it: with its figures, and at home in a notebook."""

import base64
import html
from typing import TYPE_CHECKING

from mecnet.errors import printable
from mecnet.results.study import Study
from mecnet.study.latex import latex_table

if TYPE_CHECKING:
    import pandas as pd

    from mecnet.viz.paper import PaperFigure


class Findings(Study):
    """A `Study` that can draw itself."""

    ran = reused = 0  # cells and trainings, in the call that returned this

    def figure(self, metric: str | None = None) -> PaperFigure:
        """A matplotlib figure of any metric; by default, of the study's first."""
        from mecnet.viz.figures import metric_figure

        return metric_figure(self, metric or self.metrics[0])

    def figures(self) -> dict[str, PaperFigure]:
        """Those that the folder holds, by name."""
        from mecnet.viz.figures import study_figures

        return study_figures(self)

    def latex(self) -> str:
        return latex_table(self)

    def _for_people(self) -> pd.DataFrame:
        import pandas as pd

        header, rows = self.text_table(timed=not self.axes)
        cells = [list(map(printable, row)) for row in rows]
        return pd.DataFrame(cells, columns=list(map(printable, header)))

    def __repr__(self) -> str:
        table = self._for_people().to_string(index=False, max_rows=60)
        heading = f"{printable(self.title)}. {self.method}"
        return "\n".join([heading, table, *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        """The classes keep a notebook from reading `$` as mathematics."""
        figures = self.figures()
        shown = {"overview", "training"} if "overview" in figures else figures
        images = (
            f'<img alt="{html.escape(name)}" width="{130 * figure.get_figwidth():.0f}" '
            f'src="data:image/png;base64,{base64.b64encode(figure.image("png")).decode()}">'
            for name, figure in figures.items()
            if name in shown
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{html.escape(self.title)}.</b> {self.method}</p>"
            f"{self._for_people().to_html(index=False, max_rows=60)}"
            f"<p>{html.escape(' '.join(self.notes))}</p>{''.join(images)}</div>"
        )


read_study = Findings.read
