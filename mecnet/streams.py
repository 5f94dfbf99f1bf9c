"""Independent random streams, named by what they are for."""

import hashlib

import numpy as np


def stream(seed: int, *names: str) -> np.random.Generator:
    """The generator for one purpose in one run, such as `stream(7, "arrivals", "phone")`.

    It depends on nothing but its arguments, so neither the agent, nor other groups, nor the
    other runs of a batch can shift its draws.
    """
    digest = hashlib.blake2b("\0".join((str(seed), *names)).encode(), digest_size=16).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "little")))
