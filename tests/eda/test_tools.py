import os
import subprocess
import sys

import pytest

from stochloc import ToolError
from stochloc.eda.tools import Tool, find_tool


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(("version", "used"), [("5.036", True), ("6.002", True), ("5.006", False)])
def test_a_tool_on_path_is_used_if_new_enough(version, used, tmp_path, monkeypatch):
    theirs = script(tmp_path / "verilator", f"echo Verilator {version} 2025-04-27")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    found = find_tool.__wrapped__("verilator")
    assert found.path.exists()
    assert (found.path == theirs) == used


def test_a_failure_quotes_the_complaint_and_names_the_log(tmp_path):
    tool = Tool(script(tmp_path / "tool", "echo fine; echo ERROR: no top; exit 3"), "1")
    with pytest.raises(ToolError, match=r"tool failed: ERROR: no top \(see .*run\.log\)"):
        tool.run([], log_file=tmp_path / "run.log")


ROUTE = """
import pathlib, sys
from stochloc.eda.errors import ToolError
from stochloc.synth.board.yowasp import run_yowasp
try:
    run_yowasp("ice40", "icepack", ["-h"], pathlib.Path(sys.argv[1]))
except ToolError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize(
    "arguments", [("-m", "stochloc", "rtl", "--design", "paper", "-o"), ("-c", ROUTE)]
)
def test_a_limit_on_addresses_is_named_in_one_line(arguments, tmp_path):
    limited = ["bash", "-c", 'ulimit -v 6000000 && exec "$@"', "-", sys.executable]
    cold = {"STOCHLOC_CACHE": str(tmp_path / "cache"), "AMARANTH_USE_YOSYS": "builtin"}
    (tmp_path / "out").mkdir()
    done = subprocess.run(
        [*limited, *arguments, tmp_path / "out"],
        env=os.environ | cold | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert "`ulimit -v 6000000`" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
