import json

import pytest

from stochloc.files.positions import read_sightings
from stochloc.golden.errors import InputError

TALKERS = [
    {"id": 1, "x": 1.5, "y": 2, "z": 1.4, "predicted": True},
    {"id": 2, "x": None, "y": None, "z": 1.4, "azimuth": 80},
]
RECORDS = [{"file": "a.wav", "start": n, "end": n + 1, "talkers": TALKERS} for n in range(2)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def run(text, encoding="utf-8", recording="a.wav"):
        (tmp_path / "p.jsonl").write_bytes(text.encode(encoding))
        return read_sightings(tmp_path / "p.jsonl", recording)

    return run


def test_reads_positions_directions_and_predictions(read):
    rows = [(each.id, each.start, each.x, each.azimuth, each.predicted) for each in read(LINES)]
    assert rows[1:3] == [(2, 0, None, 80, False), (1, 1, 1.5, None, True)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LINES, "utf-16"),
        (LINES.replace("\n", "\r\n\r\n"), "utf-8-sig"),
        (json.dumps(RECORDS, indent=2), "utf-8"),
        (LINES.replace('"x"', '"X"'), "utf-8"),
    ],
)
def test_however_it_was_saved(read, text, encoding):
    assert read(text, encoding) == read(LINES)


def test_of_several_recordings_the_one_in_hand_is_taken(read):
    both = LINES + LINES.replace("a.wav", "takes/b.wav").replace("1.5", "3.5")
    assert read(both, recording="b.wav")[0].x == 3.5
    with pytest.raises(InputError, match="covers 2 recordings"):
        read(both, recording="c.wav")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no talkers"),
        (LINES + "   0.000 s  nobody", "not a JSON object"),
        (LINES[:-9], "line 2 is not JSON"),
        ('{"x": 1}', 'no list of "talkers"'),
        (LINES.replace("1.5", "NaN"), '"x" must be a number'),
        (LINES.replace('"id": 1,', ""), '"id"'),
        (LINES.replace("80", "null"), 'or else "azimuth"'),
    ],
)
def test_bad_files_name_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
