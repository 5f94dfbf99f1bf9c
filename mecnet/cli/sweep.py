"""`mecnet sweep`."""


def command() -> None:
    raise NotImplementedError("mecnet sweep is not built yet")
