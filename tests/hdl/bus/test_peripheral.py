"""The delivered peripheral under cocotbext-axi, driven from Python and by its own C driver."""

import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from stochloc.api.wrappers import talker_rule
from stochloc.golden.room import Room
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.packets import encode_report, table_packet
from stochloc.hdl.bus.registers import IDENTITY, register_map
from stochloc.hdl.generate import bus_shell
from stochloc.sim.build import build
from stochloc.sim.delivery import add_prefix
from stochloc.sim.session import simulate
from stochloc.sim.stream.cases import SMALL, random_table, stress_samples
from stochloc.sim.stream.delivery import write_delivery
from stochloc.sim.stream.wrappers import bus_wrapper
from tests.hdl.bus.bench import BusBench

ROOM = Room(size=(2, 5, 3), cell=1, microphones=((0, 0, 1), (1, 0, 1), (2, 0, 1)))
TABLE, OTHER = (random_table(SMALL, np.random.default_rng(seed)) for seed in (0, 1))
REGISTERS = register_map(SMALL)
AT = {name: register.offset for name, register in REGISTERS.items()}
PROGRAM = """
#include <stdint.h>
#include <string.h>
typedef uint32_t (*reader)(uint32_t);
typedef void (*writer)(uint32_t, uint32_t);
static reader get;
static writer put;
#define MY_STOCHLOC_STREAM_READ(base, offset) get((base) + (offset))
#define MY_STOCHLOC_STREAM_WRITE(base, offset, value) put((base) + (offset), value)
#include "my_stochloc_stream.h"

int result(reader r, writer w, uint32_t *words) {
    struct my_stochloc_stream_result latest;
    get = r, put = w;
    if (!my_stochloc_stream_poll(0, &latest)) return 0;
    memcpy(words, &latest, sizeof latest);
    return sizeof latest / 4;
}
int upload(reader r, writer w, uint32_t *words) {
    get = r, put = w;
    my_stochloc_stream_upload(0, my_stochloc_stream_table, sizeof my_stochloc_stream_table);
    memcpy(words, my_stochloc_stream_lines_mm[9], 12);
    return 3;
}
"""
STRICT = "-Wall", "-Wextra", "-Werror", "-pedantic"


def block(kind, seed=0):
    return stress_samples(SMALL, kind, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bus")
    write_delivery(
        folder,
        ROOM,
        SMALL,
        TABLE,
        [block("loud")],
        bus_wrapper(ROOM, SMALL, TABLE, talker_rule()),
    )
    add_prefix(folder, "my")
    return folder


@pytest.fixture(scope="module")
def driver(folder):
    (folder / "program.c").write_text(PROGRAM)
    command = ["cc", "-std=c99", *STRICT, "-shared", "-fPIC", "-o", "program.so", "program.c"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "program.so"


@pytest.fixture(scope="module")
def session(folder):
    files = {path.name: path.read_text() for path in folder.glob("*.v") if "_tb" not in path.name}
    verilog = replace(bus_shell(SMALL), top="my_stochloc_stream_axil", files=files)
    with simulate(build(verilog, "icarus"), BusBench, SMALL, keep=folder) as session:
        yield session


@pytest.fixture
def do(session):
    """Runs a method of the bench, after a reset, with the first table and the interrupt on."""

    def do(*job):
        return session.ask(job)

    do("reset")
    upload(do, TABLE)
    do("write", AT["irq_enable"], 1)
    return do


def upload(do, table):
    packet = table_packet(SMALL, table)
    for place, byte in enumerate(packet, 1):
        assert do("write", AT["table"], byte | (place == len(packet)) << 8)


def picks(report):
    return [*report.found, *[(0, 0, 0)] * (SMALL.max_talkers - len(report.found))]


def require_shown(do, report):
    line, score, quiet, level = (
        [do("read", offset) for offset in REGISTERS[name].offsets]
        for name in ("line", "score", "quiet", "level")
    )
    assert do("read", AT["result"]).to_bytes(3, "little") == encode_report(report)[:3]
    assert (list(zip(line, score, quiet, strict=True)), *level) == (picks(report), *report.levels)


def as_struct(number, report):
    flags = len(report.found), report.steady, report.lost, sum(1 << mic for mic in report.dead)
    return [number, *flags, *np.ravel(picks(report)), *report.levels]


def test_the_registers_hold_the_models_result_after_each_interrupt(do):
    chip, counts = Chip(SMALL, TABLE), set()
    jobs = ("silent", 0), ("dead", 1), ("talkers", 3), ("silent", 1)
    for number, (kind, talkers) in enumerate(jobs, 1):
        do("write", AT["control"], talkers)
        assert not do("irq")
        do("send", block(kind), number == 2)
        do("interrupted")
        report = replace(chip.run(block(kind), talkers), lost=number == 2)
        require_shown(do, report)
        assert (do("read", AT["blocks"]), do("read", AT["events"])) == (number, 1)
        do("write", AT["events"], 1)
        counts.add(len(report.found))
    assert counts == {0, 1, 3}


def test_an_unread_result_is_replaced_and_owned_up_to(do):
    chip = Chip(SMALL, TABLE)
    do("write", AT["irq_enable"], 2)
    do("send", np.vstack([block("loud"), block("talkers")]))
    do("interrupted")
    require_shown(do, [chip.run(block(kind)) for kind in ("loud", "talkers")][-1])
    assert do("read", AT["events"]) == 3
    do("write", AT["events"], 2)
    assert (do("read", AT["events"]), do("irq")) == (1, 0)


def test_an_upload_during_a_search_waits_without_holding_the_bus(do):
    chip, first = Chip(SMALL, TABLE), table_packet(SMALL, OTHER)[0]
    do("write", AT["control"], 3)
    do("send", block("talkers"))
    do("searching")
    assert do("write", AT["table"], first)
    assert (do("read", AT["table_status"]), do("write", AT["table"], 0)) == (0, False)
    do("interrupted")
    require_shown(do, chip.run(block("talkers"), 3))

    # That upload was never finished, and would hold up the next search.
    do("write", AT["restart"], 1)
    assert [do("read", AT[name]) for name in ("blocks", "events", "score")] == [0, 0, 0]
    upload(do, OTHER)
    do("send", block("talkers"))
    do("interrupted")
    require_shown(do, Chip(SMALL, OTHER).run(block("talkers"), 3))


def test_each_register_allows_just_the_access_that_the_map_gives(do):
    allowed = {offset: each.access for each in REGISTERS.values() for offset in each.offsets}
    for offset in [*range(0, 0x114, 4), 0x800, 0xFFC]:
        access = "r" * (do("read", offset) is not None) + "w" * do("write", offset, 0)
        assert access == allowed.get(offset, ""), hex(offset)
    assert (do("read", AT["id"]), do("read", AT["id"] + 3, 1)) == (IDENTITY, ord("S"))
    assert do("write", AT["control"], 2, 1)
    assert not do("write", AT["control"] + 1, 0xFF, 1)
    assert not do("write", AT["table"] + 1, 1, 1)
    assert do("read", AT["control"]) == 2


def test_the_c_driver_uploads_the_table_and_never_mixes_two_results(do, driver):
    chip, call = Chip(SMALL, TABLE), partial(do, "call", driver)
    upload(do, OTHER)
    do("write", AT["control"], 3)
    assert call("upload") == [1500, 4500, 1400]
    assert call("result") == []
    do("send", block("dead"), True)
    do("interrupted")
    assert call("result") == as_struct(1, replace(chip.run(block("dead"), 3), lost=True))
    assert not do("irq")

    do("send", block("loud"))
    do("interrupted")
    latest = [chip.run(block(kind), 3) for kind in ("loud", "talkers")][-1]
    assert call("result", (AT["quiet"], block("talkers"))) == as_struct(3, latest)
    assert call("result") == []


def test_no_read_sees_half_a_packet(do):
    do("write", AT["control"], 3)
    chip, seen, whole = Chip(SMALL, TABLE), set(), set()
    for number, kind in enumerate(("tones", "talkers", "loud")):
        do("write", AT["events"], 1)
        do("send", block(kind))
        do("searching")
        while not do("irq"):
            seen |= {do("read", AT["score"])} if number else set()
        whole.add(chip.run(block(kind), 3).found[0].score)
    assert len(whole) == 3
    assert set() < seen <= whole


@pytest.mark.parametrize("language", [("c", "-std=c99"), ("c++", "-std=c++11")])
def test_the_header_compiles_as_it_stands(folder, language):
    (folder / "plain.c").write_text('#include "my_stochloc_stream.h"\n')
    subprocess.run(["cc", "-x", *language, *STRICT, "-c", "plain.c"], cwd=folder, check=True)
