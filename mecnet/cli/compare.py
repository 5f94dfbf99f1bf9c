"""`mecnet compare`."""


def command() -> None:
    raise NotImplementedError("mecnet compare is not built yet")
