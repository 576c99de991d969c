import json
import pickle

from stochloc import Fault, FaultKind


def test_a_fault_is_its_sentence_and_keeps_its_kind_when_stored():
    fault = Fault(FaultKind.LATE, "{} are late", [5, 6, 7])
    assert json.dumps([fault, fault.as_json()]) == json.dumps(
        ["channels 5, 6 and 7 are late", {"kind": "late", "channels": [5, 6, 7]}]
    )
    again = pickle.loads(pickle.dumps(fault))
    assert (again, again.kind, again.channels) == (fault, FaultKind.LATE, (5, 6, 7))
