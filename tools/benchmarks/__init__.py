"""The sections of `tools/bench.py`."""
