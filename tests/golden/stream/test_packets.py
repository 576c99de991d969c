import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream import packets
from stochloc.golden.stream.chip import Report
from stochloc.golden.stream.geometry import parameters_for
from stochloc.golden.stream.search import Found

FOUND = st.builds(Found, st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1))
REPORTS = st.builds(
    Report,
    found=st.lists(FOUND, max_size=8).map(tuple),
    dead=st.sets(st.integers(0, 15)).map(sorted).map(tuple),
    steady=st.booleans(),
    lost=st.booleans(),
)


@given(REPORTS)
def test_a_report_survives_its_packet(report):
    packet = packets.encode_report(report)
    assert len(packet) == packets.packet_length(packet[0])
    assert packets.decode_report(packet) == report


def test_the_bytes_are_as_the_data_sheet_says():
    report = Report(found=(Found(0x0102, 0x03040506),), dead=(1, 8), lost=True)
    assert packets.encode_report(report).hex(" ") == "21 02 01 02 01 06 05 04 03"
    assert packets.sample_words(np.array([[1, -2]])) == [0xFFFE_0001]


@pytest.mark.parametrize("packet", ["", "01 00 00", "00 00 00 00", "80 00 00"])
def test_a_malformed_packet_is_refused(packet):
    with pytest.raises(InputError, match="not a result packet"):
        packets.decode_report(bytes.fromhex(packet))


def test_picks_come_strongest_first_without_the_withdrawn():
    machine = parameters_for(PAPER_ROOM, {})
    half = machine.chip_score(0.5)
    report = Report(found=(Found(1, half), Found(2, 0), Found(3, 3 * half)))
    picks = packets.block_result(machine, report).picks
    assert [(pick.line, round(pick.score, 3)) for pick in picks] == [(3, 0.75), (1, 0.5)]
