import re

import pytest

from stochloc.golden.errors import InputError
from stochloc.synth.library.cells import Kind
from stochloc.synth.library.loading import load_library
from stochloc.synth.mapping import netlist_verilog
from stochloc.synth.mapping.yosys import map_design
from tests.delivered import run_bench
from tests.libraries import liberty, round_liberty


def test_a_pdk_gives_cells_macros_and_a_slow_corner(round_pdk):
    library = load_library(pdk=round_pdk)
    assert (library.flip_flop.clear, library.find(Kind.CLOCK_GATE)[0].name) == ((0, 0), "ICG")
    at = [macro.name for macro in library.macros].index("RAM2_32x8")
    macro, slow = library.macros[at], library.slow.macros[at]
    assert (macro.depth, macro.width, macro.ports, macro.area_um2) == (32, 8, ("A_", "B_"), 9120)
    assert macro.tied == {"A_BIST_EN": 0, "A_DLY": 1, "B_BIST_EN": 0, "B_DLY": 1}
    costs = macro.read_energy * 1e12, macro.write_energy * 1e12, macro.leakage * 1e9
    assert costs == pytest.approx((8, 16, 256))
    assert (macro.access_seconds * 1e9, slow.access_seconds * 1e9) == pytest.approx((5, 10))


def test_of_many_files_those_for_the_macros_voltage_are_taken(round_pdk):
    cells, sram = (round_pdk / "libs.ref" / name / "lib" for name in ("cells", "sram"))
    for corner, volts in (("typ", 1.5), ("typ", 3), ("slow", 1.35), ("slow", 2.7), ("fast", 2)):
        text = (cells / "cells_typ.lib").read_text().replace("(round)", "(other)")
        text = text.replace("nom_voltage : 2", f"nom_voltage : {volts}")
        (cells / f"a_{corner}_{volts}.lib").write_text(text)
    text = (sram / "RAM2_32x8_typ.lib").read_text()
    (sram / "RAM2_32x8_slow.lib").write_text(text.replace("values(5)", "values(7)"))
    library = load_library(pdk=round_pdk)
    assert (library.name, library.slow.name) == ("round", "round_slow")
    slow = {macro.name: macro.access_seconds * 1e9 for macro in library.slow.macros}
    assert (slow["RAM2_32x8"], slow["RAM1_64x8"]) == pytest.approx((7, 10))


def test_with_no_slow_corner_it_says_so(round_pdk, caplog):
    (round_pdk / "libs.ref/cells/lib/cells_slow.lib").unlink()
    assert load_library(pdk=round_pdk).slow is None
    assert "no slow corner" in caplog.text


def test_a_macro_with_a_pin_of_unknown_use_is_left_out(round_pdk):
    path = round_pdk / "libs.ref/sram/lib/RAM2_32x8_typ.lib"
    path.write_text(path.read_text().replace("B_DLY", "SLEEP"))
    assert all(len(macro.ports) == 1 for macro in load_library(pdk=round_pdk).macros)


def test_a_bare_name_is_looked_up_under_pdk_root(round_pdk, monkeypatch):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    with pytest.raises(InputError, match=r"round130 is not a PDK.*\$PDK_ROOT is not set"):
        load_library(pdk="round130")
    monkeypatch.setenv("PDK_ROOT", str(round_pdk.parent))
    assert load_library(pdk="round130").name == "round"


def test_a_wrong_folder_is_refused_with_its_cause(round_pdk):
    with pytest.raises(InputError, match=r"did you mean .*round130\?"):
        load_library(pdk=round_pdk.parent)
    (round_pdk / "libs.ref/cells/lib/cells_typ.lib").unlink()
    with pytest.raises(InputError, match="no typical corner of cells"):
        load_library(pdk=round_pdk)


def foreign_sram(volts):
    """512 bytes in 200,000 µm², with GF180MCU's pins. Its dearest cycle takes 2 nJ."""
    table = "(scalar) { values(1000); }"
    powers = f'internal_power() {{ when : "!CEN & !WEN[0]"; rise_power{table} fall_power{table} }}'
    powers += 'internal_power() { when : "CEN"; rise_power(scalar) { values(0); } }'
    cell = f"""cell(sram512x8) {{
        area : 200000; dont_use : TRUE; cell_leakage_power : 600;
        memory() {{ type : ram; address_width : 9; word_width : 8; }}
        bus(Q) {{ memory_read() {{ address : A; }}
            timing() {{ cell_rise(scalar) {{ values(6); }} }} }}
        bus(D) {{ memory_write() {{ address : A; }} }}
        pin(CLK) {{ clock : true; {powers} }}
    }}"""
    return liberty("sram", cell).replace("nom_voltage : 2", f"nom_voltage : {volts}")


@pytest.fixture
def other_pdk(tmp_path):
    """As open_pdks lays it out, with sky130's tie cell and bad pads, and GF180MCU's corners."""
    tie = """cell(conb_1) { area : 4; pin(HI) { direction : output; function : "1"; }
        pin(LO) { direction : output; function : "0"; } }"""
    cells = re.sub(
        r"(?s)cell\(TIE0\).*?(?=cell\(ICG\))", tie, round_liberty(reset=True, clock_gate=True)
    )
    files = {"fd_io/lib/pad_tt_025C_5v00.lib": "library(pad) { */ }"}
    for volts in (1.8, 3.3, 5):
        text = cells.replace("nom_voltage : 2", f"nom_voltage : {volts}")
        files[f"fd_sc_mcu7t5v0/lib/cells__tt_025C_{volts}.lib"] = text
        files[f"fd_sc_mcu7t5v0/lib/cells__ss_125C_{volts}.lib"] = text
        files[f"fd_ip_sram/lib/sram__tt_025C_{volts}.lib"] = foreign_sram(volts)
    for name, text in files.items():
        (path := tmp_path / "other/libs.ref" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "other"


def test_the_usual_corner_is_taken_unless_another_is_chosen(other_pdk, caplog):
    volts = [load_library(pdk=other_pdk, voltage=each).voltage for each in (None, 3.3)]
    assert (volts, caplog.text) == ([5, 3.3], "")
    with pytest.raises(InputError, match=r"at 1\.8, 3\.3, 5 V, and none at 2"):
        load_library(pdk=other_pdk, voltage=2)


def test_a_file_that_cannot_be_read_is_named_and_left_out(other_pdk, caplog):
    (other_pdk / "libs.ref/fd_ip_sram/lib/odd_tt.lib").write_text("library(odd) { */ }")
    assert load_library(pdk=other_pdk).macros
    assert "odd_tt.lib: not a Liberty file" in caplog.text


MEMORY = """module top(input clk, write, input [9:0] to, from, input [7:0] in, output reg [7:0] out,
    output low, high);
  reg [7:0] words [0:1023];
  assign {low, high} = 2'b01;
  always @(posedge clk) if (write) words[to] <= in;
  always @(posedge clk) %s;
endmodule"""


@pytest.mark.parametrize(
    ("read", "ratio"), [("if (!write) out <= words[to]", 1), ("out <= words[from]", 1.96)]
)
def test_memory_costs_what_the_pdks_own_sram_does(other_pdk, read, ratio):
    [memory] = map_design(MEMORY % read, "top", load_library(pdk=other_pdk)).memories
    assert sum(macro.area_um2 for macro in memory.macros) == pytest.approx(400_000 * ratio)
    assert memory.macros[0].read_energy == pytest.approx(2e-9)


def test_one_tie_cell_drives_both_constants(other_pdk, tmp_path):
    netlist = netlist_verilog(MEMORY % "out <= in", "top", load_library(pdk=other_pdk))
    bench = "module a_tb; top t(.low(low), .high(high)); initial #1 $display(low, high); endmodule"
    (tmp_path / "a_tb.v").write_text(netlist + bench)
    assert run_bench(tmp_path).split() == ["01"]
    (tmp_path / "a_tb.v").write_text(re.sub(r"assign (HI|LO) =.*?;", "", netlist) + bench)
    assert run_bench(tmp_path).split() == ["zz"]


def test_a_small_flip_flop_makes_no_memory_smaller(tmp_path):
    def area(flip_flop):
        (tmp_path / "a.lib").write_text(
            round_liberty().replace("area : 100", f"area : {flip_flop}")
        )
        return load_library(tmp_path / "a.lib").assumptions.macro(1024, 8, 1).area_um2

    assert area(20) == area(48.9888) == pytest.approx(area(2 * 48.9888) / 2)


def test_every_file_of_a_library_is_read(tmp_path, round_file):
    whole = round_liberty()
    logic, storage = tmp_path / "logic.lib", tmp_path / "storage.lib"
    logic.write_text(whole[: whole.index("cell(DFF)")] + "}")
    storage.write_text(whole[: whole.index("cell(INV)")] + whole[whole.index("cell(DFF)") :])
    names = [
        [cell.name for cell in load_library(f).cells] for f in ([logic, storage], round_file())
    ]
    assert names[0] == names[1]
    with pytest.raises(InputError, match="has AND again"):
        load_library([logic, round_file()])
