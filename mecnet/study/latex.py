"""A study's table for LaTeX. It needs no package."""

import re

from mecnet.errors import printable
from mecnet.results.study import Study

_GREEK = "αβγδεηθκλµμνπρστφψωΔΣΩ"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon eta theta kappa lambda mu mu nu pi rho sigma tau phi psi omega "
    "Delta Sigma Omega"
)
_COMMANDS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`'"}  # lest they join what stands before
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "–": "--",
        "−": "$-$",
        "†": r"\dag{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
    }
    | {letter: f"$\\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)}
)
_RAISED = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_RAISED, "-0123456789")
_MOST_COLUMNS_IN_ONE = 3


def escape(text: str) -> str:
    text = re.sub(r"-(?=-)", "-\0", re.sub(r"^-(?=\d)", "−", printable(text)))
    text = text.translate(_COMMANDS).replace("\0", "{}")
    return re.sub(f"[{_RAISED}]+", lambda power: f"$^{{{power[0].translate(_LOWERED)}}}$", text)


def _heading(title: str) -> str:
    """The unit goes on a second line."""
    name, bracket, unit = title.rpartition(" (")
    lines = [name, f"({unit}"] if bracket else [title, ""]
    return r"\shortstack{" + r"\\".join(rf"\strut{{}}{escape(line)}" for line in lines) + "}"


def latex_table(study: Study) -> str:
    header, rows = study.text_table()
    axes, method = len(study.axes), " ".join([study.method, *study.notes])
    environment = "table" if len(header) <= _MOST_COLUMNS_IN_ONE else "table*"
    lines = []
    for before, row in zip([None, *rows], rows, strict=False):
        new_point = before is None or before[:axes] != row[:axes]
        cells = row if new_point else [""] * axes + row[axes:]
        lines += [r"\hline"] * new_point + [" & ".join(map(escape, cells)) + r" \\"]
    return "\n".join(
        [
            rf"\begin{{{environment}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape(study.title.rstrip('.'))}. {escape(method)}}}",
            rf"\begin{{tabular}}{{{'l' * (axes + 1)}{'r' * (len(header) - axes - 1)}}}",
            r"\hline",
            " & ".join(map(_heading, header)) + r" \\",
            *lines,
            r"\hline",
            r"\end{tabular}",
            rf"\end{{{environment}}}",
            "",
        ]
    )
