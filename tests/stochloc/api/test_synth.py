import json
import re
from dataclasses import replace

import pytest

from stochloc.api.synth import build_bitstream
from stochloc.designs.board import on_board
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.synth.board import bitstream
from stochloc.synth.board.fpga import Misfit
from stochloc.synth.board.ice40 import UP5K
from stochloc.synth.board.limits import plan_memories, require_plausible
from stochloc.synth.board.routing import Routed
from tests.talking import COMPACT, SPREAD

BOARD = ("synth", "--board", "icebreaker", "--design", "stream")
ICE40_SYNC_WORD = bytes.fromhex("7eaa997e")


def needs(room):
    chip, board = on_board("stream", room)
    return plan_memories(UP5K, board, chip.machine, chip.table).needs


def test_the_papers_room_fits_and_meets_timing(cli, tmp_path):
    path = tmp_path / "my board.bin"
    status, out, err = cli(*BOARD, "--json", "-o", path)
    assert status == 0, err
    report = json.loads(out)
    assert report["bitstream"] == str(path)
    assert ICE40_SYNC_WORD in path.read_bytes()[:16]
    assert 2000 < report["logic_cells"] <= 5280
    assert report["fmax_hz"] >= report["clock_hz"] == 12_000_000
    assert report["delay_s"] <= 0.15
    assert needs(PAPER_ROOM).items() <= report.items()

    _, text, _ = cli(*BOARD, "-o", path)
    assert re.search(r"\n3 +SD of microphone 3, at 0.02, 3.1, 1.4\n", text)
    assert f"iceprog '{path}'" in text


def test_the_recorder_needs_no_core(cli):
    status, out, err = cli(*BOARD, "--recorder", "--pdm")
    assert status == 0, err
    assert re.search(r"logic cells +\d{3} of", out)
    assert re.search(r"\n10 +CLK of microphone 4\n", out)
    assert "stochloc listen /dev/ttyUSB1 --wav" in out


@pytest.mark.parametrize(("pdm", "moved"), [(False, 0), (True, 2)])
def test_the_rams_hold_the_papers_room_with_some_to_spare_and_2000_cells(pdm, moved):
    def plan(room):
        chip, board = on_board("stream", room, pdm=pdm)
        return plan_memories(UP5K, board, chip.machine, chip.table)

    paper, large = plan(PAPER_ROOM), plan(replace(PAPER_ROOM, size=(10, 8, 3)))
    assert (paper.needs["block_rams"] <= 24, paper.in_logic) == (True, [])
    assert (large.needs["block_rams"] <= 30, len(large.in_logic)) == (True, moved)


def test_spread_microphones_in_a_living_room_keep_up():
    corners = tuple((x, y, 1.4) for x in (0.1, 4.9) for y in (0.1, 6.9))
    chip, board = on_board("stream", replace(PAPER_ROOM, size=(5, 7, 2.7), microphones=corners))
    assert len(chip.machine.wide_pairs) == 6
    require_plausible(UP5K, board, chip.machine, chip.table)


def test_a_compact_array_needs_no_settings():
    assert needs(COMPACT)["sprams"] == 3


@pytest.mark.parametrize(
    ("room", "design", "settings", "cause"),
    [
        (
            replace(PAPER_ROOM, size=(12, 9, 3)),
            "stream",
            {"most_wide_pairs": 1},
            "block RAMs of 30",
        ),
        (replace(PAPER_ROOM, cell=0.04), "stream", {}, "cannot keep up"),
        (PAPER_ROOM, "stream", {"sample_rate": 32_000}, "cannot keep up"),
        (COMPACT, "stream", {"delay_steps": 64, "close_reach": 2000}, "cannot keep up"),
    ],
)
def test_a_room_that_does_not_fit_gets_advice_that_works(room, design, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as caught:
        build_bitstream(tmp_path / "a.bin", room=room, design=design, settings=settings)
    assert not [*tmp_path.iterdir()]
    advice = str(caught.value)
    for cell in re.findall(r"cell = ([\d.]+)", advice):
        room = replace(room, cell=float(cell))
    chip, board = on_board(design, room, settings | dict(re.findall(r"(\w+)=(\d+)", advice)))
    require_plausible(UP5K, board, chip.machine, chip.table)


@pytest.mark.parametrize("kind", ["logic_cells", "dsps", "timing"])
def test_a_limit_that_only_routing_finds_gets_advice_too(refused, monkeypatch, kind):
    def route(pcb, verilog, in_logic):
        raise Misfit(kind, "the cause")

    monkeypatch.setattr(bitstream, "route_board", route)
    assert "the cause; try --set " in refused(*BOARD)


def test_more_microphones_than_the_wiring_has():
    with pytest.raises(InputError, match="5 microphones and the board is wired for 4"):
        build_bitstream(room=SPREAD)
    with pytest.raises(InputError, match="the recorder is wired for 4"):
        build_bitstream(board="ulx3s-85f", room=SPREAD, recorder=True)


def test_another_board_has_its_own_pins_and_programmer(cli, refused, monkeypatch, tmp_path):
    used = {"logic_cells": 7000, "flip_flops": 2000, "block_rams": 40, "dsps": 7}
    routed = Routed(used=used, fmax_hz=40e6, folder=tmp_path)
    monkeypatch.setattr(bitstream, "route_board", lambda *_: routed)
    monkeypatch.setattr(bitstream, "board_verilog", lambda *_: None)
    status, out, err = cli("synth", "--board", "ULX3S-45F")
    assert status == 0, err
    assert re.search(r"lookup tables +7,000 of 43,848\n", out) and "SPRAM" not in out
    assert re.search(r"\nGN3 +WS of microphones 3 and 4\n", out) and "openFPGALoader" in out
    assert "ulx3s-85f" in refused("synth", "--board", "ulx3s-86f")


def test_options_that_do_not_go_together(refused, tmp_path):
    room = tmp_path / "room.toml"
    room.write_text("[room]\nsize = [4, 4, 3]\n[microphones]\npositions = [[1,1,1], [1.2,1,1]]\n")
    assert "is an input" in refused(*BOARD, "--room", room, "-o", room)
    assert "--design stream" in refused(*BOARD, "--design", "matrix")
    assert "takes no REC" in refused(*BOARD, "a.wav")
    assert "go with --board" in refused("synth", "--pdm")
    assert "7800 to 11029" in refused(*BOARD, "--pdm", "--set", "sample_rate=16000")
    assert "7800 to 17045" in refused(*BOARD, "--recorder", "--set", "sample_rate=48000")
    assert "--pdk" in refused(*BOARD, "--pdk", tmp_path)
