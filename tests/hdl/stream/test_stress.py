from stochloc.golden.search import Found
from stochloc.hdl.stream.stress import Stress
from tests.hdl.driver import drive, shapes, stalls


@shapes
@stalls
def test_scores_and_then_quiet_parts_are_stressed_as_in_the_model(machine, stall):
    dut, most, places, due = Stress(machine), machine.max_talkers, [], []
    knee = machine.stress.most_gain << machine.stress.shift
    for top in (most, knee // 2, knee, machine.most_score):
        found = [Found(n % machine.lines, top - 1 - n, (top - n) // 3) for n in range(most)]
        places += 2 * [each._asdict() for each in found]
        stressed = [machine.stress(each) for each in found]
        due += [{"line": each.line, "score": each[part]} for part in (1, 2) for each in stressed]
    sends, takes = [(dut.places, places)], [(dut.picks, len(due))]
    assert drive(dut, sends, takes, stall=stall, cycles=4 * dut.cycles(machine)) == [due]
