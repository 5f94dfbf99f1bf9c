"""The decorator behind all kernels."""

import subprocess
import sys

import numba
import pytest

from mecnet import kernels


def test_a_change_in_a_called_kernel_is_not_hidden_by_the_cache(tmp_path):
    header = "from mecnet.kernels import kernel\n"
    (tmp_path / "outer.py").write_text(
        header + "from inner import g\n@kernel\ndef f():\n    return g()\n"
    )
    code = "from outer import f; print(f(), sum(f.stats.cache_hits.values()))"
    printed = []
    for value in (1, 1, 22):
        (tmp_path / "inner.py").write_text(header + f"@kernel\ndef g():\n    return {value}\n")
        printed += subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, text=True
        ).split()
    assert printed == ["1", "0", "1", "1", "22", "0"]


def test_a_kernel_with_nowhere_to_be_cached_still_works():
    namespace = {}
    exec("def double(x):\n    return 2 * x", namespace)
    assert kernels.kernel(namespace["double"])(4) == 8


def test_formulas_can_be_called_from_plain_numba():
    @numba.njit
    def seconds(bits):
        return bits / kernels.rate_bps(1e6, 3.0)

    assert seconds(1e4) == pytest.approx(5e-3)
