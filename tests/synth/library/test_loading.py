import gzip
from pathlib import Path

import pytest

from stochloc.eda.errors import ToolError
from stochloc.golden.errors import InputError
from stochloc.synth.library import loading
from stochloc.synth.library.cells import Kind
from stochloc.synth.library.loading import load_library
from stochloc.synth.library.lookup import mean_of


def test_osu018_reads_as_its_data_sheet_says(osu018):
    cells = {cell.name: cell for cell in osu018.cells}
    assert (osu018.voltage, osu018.flip_flop.name, osu018.inverter.name) == (
        1.8,
        "DFFPOSX1",
        "INVX1",
    )
    assert cells["AOI21X1"].truth == 0x0707
    assert cells["XOR2X1"].truth == 0x6666
    assert cells["DFFPOSX1"].inputs[1].capacitance * 1e15 == pytest.approx(27.9, abs=0.1)
    assert cells["LATCH"].area_um2 == cells["DFFPOSX1"].area_um2  # the file says 0
    assert (cells["DFFSR"].tied, cells["DFFSR"].clear) == ({"S": 1}, (0, 0))
    assert [pin.name for pin in cells["DFFSR"].inputs] == ["D", "CLK", "R"]
    assert not {"DFFNEGX1", "TBUFX1", "FAX1"} & cells.keys()


def test_a_table_is_read_by_its_template_and_extrapolated(round_library):
    delay = round_library.inverter.arcs[0].delay
    found = mean_of([delay], [0.4e-9, 3e-9], [0.25e-12, 2e-12])
    assert found * 1e9 == pytest.approx([0.1 + 2.5 + 0.2, 0.1 + 20 + 1.5])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"/* © 2004 */\n{text}".encode("latin-1"),
        lambda text: (
            text.replace("cell(INV)", 'cell ("INV")').replace("input;", '"input";').encode()
        ),
    ],
)
def test_a_file_saved_another_way_gives_the_same_cells(round_file, bare, round_library, save):
    path = round_file()
    path.write_bytes(save(path.read_text()))
    assert repr(bare(path)) == repr(round_library)


def test_a_compressed_file_gives_the_same_cells(round_file, bare, round_library, tmp_path):
    (path := tmp_path / "round.lib.gz").write_bytes(gzip.compress(round_file().read_bytes()))
    assert repr(bare(path)) == repr(round_library)


@pytest.mark.parametrize(
    "old, new", [("cell(AND) {", "cell(AND) { dont_use : true;"), ("cell(AND)", 'cell("A; !ls")')]
)
def test_a_barred_or_oddly_named_cell_is_not_used(round_file, old, new):
    path = round_file()
    path.write_text(path.read_text().replace(old, new))
    assert [cell.name for cell in load_library(path).find(Kind.LOGIC)] == ["INV", "BUF", "NAND"]


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("library(round) {", "module round;", "not a Liberty file"),
        ("internal_power", "unknown_group", "no cells with timing and internal_power"),
        ("capacitive_load_unit(1,pf);", "", "capacitive_load_unit is missing"),
        ('"1ns"', '"1 fortnight"', "time_unit is '1 fortnight'"),
        ("area : 10;", "area : ten;", "malformed"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(round_file, old, new, cause):
    path = round_file()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"round cells.lib: .*{cause}"):
        load_library(path)


def test_without_apt_it_says_how_to_get_a_library(monkeypatch, tmp_path):
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(loading, "_INSTALLED", tmp_path / "osu018_stdcells.lib")
    with pytest.raises(ToolError, match=r"qflow-tech-osu018.*--liberty"):
        load_library()


def test_with_no_package_lists_it_fetches_private_ones(monkeypatch, tmp_path):
    scripts = {
        "apt-get": """
            [ "$1" = -o ] || exit 100
            lists=${2#Dir::State::Lists=}
            if [ "$5" = update ]; then : > "$lists/partial/seen"
            else [ -e "$lists/partial/seen" ] && echo cells > "$6.deb"; fi""",
        "dpkg-deb": 'cp "$2" "$3/absent.lib"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(loading, "_INSTALLED", Path("/absent.lib"))
    assert loading.osu018_file().read_text() == "cells\n"
