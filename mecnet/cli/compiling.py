"""A word on standard error when numba has to compile."""

import contextlib
import sys

import numba.core.event


class _CompileNotice(numba.core.event.Listener):
    def __init__(self) -> None:
        self._said = False

    def on_start(self, event: object) -> None:
        if not self._said:
            self._said = True
            print("Compiling for this machine. Later runs start at once.", file=sys.stderr)

    def on_end(self, event: object) -> None:
        pass


def compile_notice() -> contextlib.AbstractContextManager[object]:
    return numba.core.event.install_listener("numba:compile", _CompileNotice())
