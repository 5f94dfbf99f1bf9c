"""Gymnasium and PettingZoo adapters over the one engine."""
