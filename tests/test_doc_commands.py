"""The docs' shell commands, on the real command line.

Each `stochloc` command is run, on a scene of its own microphones. One that goes on to generate RTL
is stopped there, with its options and inputs accepted, since the tools would take minutes. One that
needs hardware or outside data is only parsed, as are the benchmarks.
"""

import argparse
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from stochloc import cli as command_line
from stochloc.golden.matrix import op_blocks
from stochloc.hdl import generate

ROOT = Path(__file__).parents[1]
TEXT = "\n".join(page.read_text() for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]))
BLOCKS = re.findall(r"^```sh\n(.*?)^```", TEXT, re.M | re.S)
#: A port, a pipe, cameras, a corpus, a process, or workers that a test cannot stop.
OUTSIDE = re.compile(r"/dev/| - |\.mp4|\.jsonl|--merge|--pdk|^stochloc sweep")


def commands(script):
    """Each simple command in `script`, less its redirections."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for is_operator, group in groupby(words, {"|", "&", "&&", ";"}.__contains__):
            if not is_operator:
                yield re.sub(r" '[<>]' .*", "", shlex.join(group))


def starting(*words):
    inline = re.findall(r"`((?:python -m|make) [^`]+)`", TEXT)
    scripts = [*BLOCKS, *(" ".join(each.split()) for each in inline)]
    found = {each for script in scripts for each in commands(script)}
    return sorted(each for each in found if shlex.split(each)[: len(words)] == list(words))


class Accepted(BaseException):
    """The command got as far as its slow part."""


def accept(*_):
    raise Accepted


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    room = re.search(r"```toml\n(.*?)```", (ROOT / "docs/rooms.md").read_text(), re.S)[1]
    (folder / "room.toml").write_text(room)
    np.save(folder / "digits.npy", np.random.default_rng(0).random((20, 10, 7)))
    return folder


def test_every_block_is_valid_shell():
    for block in BLOCKS:
        subprocess.run(["bash", "-n"], input=block, text=True, check=True)


@pytest.mark.parametrize("command", starting("stochloc"))
def test_a_stochloc_command_works(command, cli, inputs, tmp_path, monkeypatch):
    words = shlex.split(command)[1:]
    args = command_line._parse(words)
    if OUTSIDE.search(command):
        return
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    if words[1:] and words[1].endswith(".wav"):
        where = re.findall(r"--(?:room|array) \S+", command)
        places = re.findall(r"--at \S+", command)
        options = shlex.split(" ".join([*where, *places]))
        assert cli("scene", "-o", words[1], "--seconds", 2.5, *options)[0] == 0
    # The reader of that page has added this entry by now.
    [entry] = re.findall(r'^```text\n("\w+": OpLogic.*?)^```', TEXT, re.M | re.S)
    [(name, logic)] = eval(f"{{{entry}}}", vars(op_blocks)).items()
    monkeypatch.setitem(op_blocks.OP_BLOCKS, name, logic)
    monkeypatch.setattr(generate, "cached", accept)
    try:
        status, _, err = cli(*words)
    except Accepted:
        assert words[0] in ("rtl", "synth") or args.on in ("verilator", "icarus")
    else:
        assert status == 0, err


@pytest.mark.parametrize("command", starting("python", "-m"))
def test_a_module_takes_its_arguments(command, monkeypatch):
    _, _, module, *arguments = shlex.split(command)
    spec = find_spec(module)
    source = find_spec(f"{module}.__main__") if spec.submodule_search_locations else spec
    if "parse_args(" not in Path(source.origin).read_text():
        assert not arguments
        return
    parse = argparse.ArgumentParser.parse_args
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", lambda self: accept(parse(self)))
    monkeypatch.setattr(sys, "argv", [module, *arguments])
    with pytest.raises(Accepted):
        runpy.run_module(module, run_name="__main__")


@pytest.mark.parametrize("command", starting("make"))
def test_make_has_the_target_and_reads_the_variables(command):
    subprocess.run([*shlex.split(command), "--dry-run"], cwd=ROOT, check=True, capture_output=True)
    for variable in re.findall(r"(\w+)=", command):
        assert re.search(rf"\$[({{]{variable}\b", (ROOT / "Makefile").read_text()), variable


def test_the_extras_to_install_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = set(re.findall(r"\[(\w+)\]", " ".join(starting("pip", "install"))))
    assert set() < extras <= project["optional-dependencies"].keys()
