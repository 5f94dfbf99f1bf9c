"""How rates change as the budget is spent; `progress` goes from 0 to 1."""


def falling_pace(progress: float) -> float:
    """A factor that falls evenly to a tenth."""
    return 1 - 0.9 * progress


def early_boost(progress: float, first: float) -> float:
    """A factor that falls from `first` to 1 over the first fifth."""
    return 1 + (first - 1) * max(1 - 5 * progress, 0)
