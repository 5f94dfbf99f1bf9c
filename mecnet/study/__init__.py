"""Yardsticks and statistics over many runs."""

from mecnet.study.lower_bound import Bound, bound

__all__ = ["Bound", "bound"]
