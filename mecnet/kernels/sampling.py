"""Turning uniform numbers into other distributions."""

import numpy as np

from mecnet.kernels.compiling import kernel


@kernel
def invert_table(
    chance: np.ndarray, cdf: np.ndarray, guide: np.ndarray, values: np.ndarray
) -> None:
    """Replace each uniform number by the first of `values` whose `cdf` exceeds it.

    `guide[j]` is that index for `j / len(guide)`, so the search seldom takes a step.
    """
    for i in range(chance.shape[0]):
        index = guide[int(chance[i] * guide.shape[0])]
        while cdf[index] <= chance[i]:
            index += 1
        chance[i] = values[index]
