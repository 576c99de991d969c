import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.search import Found
from stochloc.golden.stream import packets
from stochloc.golden.stream.chip import Report, Vote
from stochloc.golden.stream.geometry import make_table, parameters_for

FOUND = st.builds(Found, st.integers(0, 2**16 - 1), *[st.integers(0, 2**32 - 1)] * 2)
VOTES = st.builds(Vote, st.integers(0, 2**16 - 1), st.integers(1, 2**15 - 1), st.booleans())
REPORTS = st.builds(
    Report,
    found=st.lists(FOUND, max_size=8).map(tuple),
    levels=st.lists(st.integers(0, 255), min_size=2, max_size=16).map(tuple),
    dead=st.sets(st.integers(0, 15)).map(sorted).map(tuple),
    steady=st.booleans(),
    lost=st.booleans(),
    bank=st.none() | st.lists(VOTES, max_size=5).map(tuple),
)


@given(REPORTS)
def test_a_report_survives_its_packet(report):
    packet = packets.encode_report(report)
    votes = None if report.bank is None else len(report.bank)
    assert len(packet) == packets.packet_length(len(report.found), len(report.levels), votes)
    assert packets.decode_report(packet) == report


def test_the_bytes_are_as_the_data_sheet_says():
    report = Report(found=(Found(0x0102, 0x03040506, 7),), levels=(8, 9), dead=(1, 8), lost=True)
    assert packets.encode_report(report).hex(" ") == "61 02 01 02 01 06 05 04 03 07 00 00 00 08 09"
    assert packets.sample_words(np.array([[1, -2]])) == [0xFFFE_0001]


@pytest.mark.parametrize(
    "packet", ["", "01 00 00", "00 00 00 00", "80 00 00", "40 00 00", "c0 00 00 09"]
)
def test_a_malformed_packet_is_refused(packet):
    with pytest.raises(InputError, match="not a result packet"):
        packets.decode_report(bytes.fromhex(packet))


def test_a_stored_packet_with_no_trailer_still_decodes():
    report = packets.decode_report(bytes.fromhex("21 02 01 02 01 06 05 04 03"))
    assert report == Report(found=(Found(0x0102, 0x03040506),), dead=(1, 8), lost=True)


def test_a_table_survives_its_packet():
    machine = parameters_for(PAPER_ROOM, {})
    table, layout = make_table(PAPER_ROOM, machine), packets.line_layout(machine)
    words = np.frombuffer(packets.table_packet(machine, table), f"<u{packets.size(layout)}")
    fields = table.runs(machine), table.discounts, table.spans, *table.times[1:]
    for (name, bits), values in zip(layout.items(), fields, strict=True):
        half = name.startswith("time") << bits - 1
        assert np.array_equal((words.astype(int) + half) % (1 << bits) - half, values)
        words = words >> bits
