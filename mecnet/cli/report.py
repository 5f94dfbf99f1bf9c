"""`mecnet report`."""


def command() -> None:
    raise NotImplementedError("mecnet report is not built yet")
