"""Comparisons, sweeps and the lower bound."""

from mecnet.study.findings import Findings, read_study
from mecnet.study.lower_bound import Bound, bound
from mecnet.study.studies import CellsFailed, compare, sweep

__all__ = ["Bound", "CellsFailed", "Findings", "bound", "compare", "read_study", "sweep"]
