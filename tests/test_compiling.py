"""The decorator behind all kernels."""

import os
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


def printed_by(folder, code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(
        command, cwd=folder, text=True, env=os.environ | environment
    ).split()


@pytest.mark.parametrize(
    "body",
    [
        "@kernel\ndef f():\n    return VALUE",
        "TABLE = np.full(2000, 1.0)\nTABLE[999] = VALUE\n@kernel\ndef f():\n    return TABLE[999]",
        "import os\nos.value = VALUE\n@kernel\ndef f():\n    return os.value",
        "@kernel\ndef g(x=VALUE):\n    return x\n@kernel\ndef f():\n    return g()",
        "@numba.njit\ndef g():\n    return VALUE\n@kernel\ndef f():\n    return g()",
        "@register_jitable\ndef g():\n    return VALUE\n@kernel\ndef f():\n    return g()",
    ],
    ids=["number", "array", "attribute", "default", "njit", "jitable"],
)
def test_a_value_loaded_from_a_file_is_not_hidden_by_the_cache(body, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numba, numpy as np\nfrom numba.extending import register_jitable\n"
        f"from mecnet.kernels import kernel\nVALUE = float(open('value.txt').read())\n{body}\n"
    )
    for value in ("1.5", "2.5"):
        (tmp_path / "value.txt").write_text(value)
        assert printed_by(tmp_path, "from mine import f; print(f())") == [value]


SECOND = "from mecnet.kernels import kernel\n@kernel\ndef second(a):\n    return a[1]\n"


def test_checking_indices_is_not_skipped_by_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(SECOND)
    code = "import numpy, mine\ntry: print(mine.second(numpy.ones(2)[:1]))\n"
    code += "except IndexError: print(0)"
    assert printed_by(tmp_path, code, NUMBA_BOUNDSCHECK="0") == ["1.0"]
    assert printed_by(tmp_path, code, NUMBA_BOUNDSCHECK="1") == ["0"]


def test_a_change_in_numbas_internals_costs_the_cache_and_no_more(tmp_path):
    (tmp_path / "mine.py").write_text(SECOND)
    code = (
        "from numba.core.caching import Cache\nusual = Cache.__init__\n"
        "def renamed(self, f):\n    usual(self, f)\n"
        "    self._index = vars(self).pop('_cache_file')\n"
        "Cache.__init__ = renamed\nimport mine\nprint(mine.second((4, 5)))"
    )
    assert printed_by(tmp_path, code) == ["5"]


def test_the_engine_comes_from_the_cache_on_a_second_run(tmp_path):
    code = (
        "import mecnet, numba.core.event as e\nwith e.install_recorder('numba:compile') as seen:\n"
        "    for agent in ('greedy', 'mpc', 'apc'): mecnet.run('three-tier', agent)\n"
        "print(len(seen.buffer))"
    )
    printed_by(tmp_path, code)
    assert printed_by(tmp_path, code) == ["0"]
