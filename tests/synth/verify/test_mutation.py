from dataclasses import replace

from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.sim.matrix.cases import stress_case
from stochloc.synth.verify import mutation
from stochloc.synth.verify.mutation import explain, plant, survivors

# A frame draws 32 bits, so that all of its one LFSR is in use.
TINY = MatrixParameters(lines=2, columns=2, frames=4, evidence_bits=8, cycles=4, sources=1)


def test_a_weak_bench_lets_faults_through_and_the_prover_says_so():
    case = stress_case(TINY)
    mutated, mutants = plant(case.verilog, 40)
    assert len(mutants) == 40
    assert len({mutant.module for mutant in mutants}) >= 10
    strong = set(survivors(case, mutated, mutants))
    weak = set(survivors(replace(case, jobs=case.jobs[:1]), mutated, mutants))
    assert strong < weak
    assert len(strong) <= 8
    missed = min(weak - strong, key=lambda mutant: mutant.number)
    assert explain(mutated, missed).startswith("not seen")
    assert explain(mutated, replace(missed, number=41)).startswith("harmless")


def test_a_design_too_large_to_prove_is_explained_by_its_module(monkeypatch):
    mutated, mutants = plant(stress_case(TINY).verilog, 40)
    # Call the whole too large, and any part of it small.
    monkeypatch.setattr(mutation, "_memory_bits", lambda text: 10**9 * (text == mutated.text))
    mutant = next(each for each in mutants if each.fault.endswith("inverted"))
    assert explain(mutated, mutant).startswith("open: its module alone can show it")
    assert explain(mutated, replace(mutant, number=41)).startswith("harmless")
