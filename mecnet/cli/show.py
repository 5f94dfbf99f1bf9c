"""`mecnet show`."""


def command() -> None:
    raise NotImplementedError("mecnet show is not built yet")
