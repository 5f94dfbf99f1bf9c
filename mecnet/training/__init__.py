"""Budgets, evaluation and checkpoints for learners."""

from mecnet.training.arena import Arena
from mecnet.training.trainer import Training, train

__all__ = ["Arena", "Training", "train"]
