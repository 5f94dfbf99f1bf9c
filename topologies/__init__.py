"""Bundled topologies: scenario fragments with stations only, for `extends`."""
