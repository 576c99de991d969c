"""Compiled code is kept between runs, is never stale, and needs nowhere to be kept."""

import os
import subprocess
import sys

import pytest

LOOP = """
import sys
import numpy as np
from constants import STEP
from stochloc.golden.jit import vectorised

@vectorised
def advance(values):
    for at in range(len(values)):
        values[at] += STEP

values = np.zeros(1, int)
advance(values)
print(values[0], "kept" if advance.stats.cache_hits else "compiled", "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)

    def run(step):
        (tmp_path / "constants.py").write_text(f"STEP = {step}")
        home = str(tmp_path / "home")
        env = {**os.environ, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-B", tmp_path / "loop.py"]
        return subprocess.check_output(command, env=env, text=True).split()

    return run


def test_code_is_loaded_without_the_compiler_until_a_file_beside_it_changes(run):
    assert run(1)[:2] == ["1", "compiled"]
    assert run(1) == ["1", "kept", "False"]
    assert run(2)[:2] == ["2", "compiled"]


def test_code_is_kept_with_the_user_if_not_with_the_package(run, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert [run(1)[1], run(1)[1]] == ["compiled", "kept"]


def test_code_runs_where_nothing_can_be_written(run, tmp_path):
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    assert run(1)[:2] == ["1", "compiled"]
