from stochloc.files.rttm import rttm
from stochloc.tracking.roster import Participant
from stochloc.tracking.turns import Turn


def test_turns_are_in_order_of_time_and_have_ten_fields():
    talkers = [
        Participant(name="talker1", place=None, turns=(Turn(2, 4.5),)),
        Participant(name="talker2", place=None, turns=(Turn(0.25, 3), Turn(7, 8))),
    ]
    assert rttm("my files/team\nmeeting 1.wav", talkers).splitlines() == [
        "SPEAKER team%0Ameeting%201 1 0.250 2.750 <NA> <NA> talker2 <NA> <NA>",
        "SPEAKER team%0Ameeting%201 1 2.000 2.500 <NA> <NA> talker1 <NA> <NA>",
        "SPEAKER team%0Ameeting%201 1 7.000 1.000 <NA> <NA> talker2 <NA> <NA>",
    ]


def test_no_two_names_share_an_id():
    talkers = [Participant(name="talker1", place=None, turns=(Turn(2, 4.5),))]
    names = ["a b", "a_b", "a%20b", "a\tb", "a\u00a0b", "a\udcffb", "aéb"]
    lines = [rttm(f"{name}.wav", talkers).split() for name in names]
    assert {len(fields) for fields in lines} == {10}
    assert len({fields[1] for fields in lines}) == len(names)
