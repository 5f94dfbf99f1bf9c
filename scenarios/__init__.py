"""Bundled scenarios. The first comment of each file is its line in `mecnet list`."""
