"""Metrics, tables and the result folder."""

from mecnet.results.result import Result, read_result

__all__ = [
    "Result",
    "read_result",
]
