"""On the tests' macros: 16 × 8, 64 × 4 and 64 × 8 with one port, and 32 × 8 with two."""

import pytest
from pytest import approx

from stochloc.golden.results import BLOCK_SECONDS
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.hardware import Hardware
from stochloc.synth.library.loading import load_library
from stochloc.synth.mapping import netlist_verilog
from stochloc.synth.mapping.yosys import map_design
from tests.libraries import icarus_says

WRITE = "if (w[0]) words[a] <= d;"
ONE_PORT = f"{WRITE} if (r[0] && !w[0]) q <= words[a];"
HALVES = "if (w[0]) words[a][3:0] <= d[3:0]; if (w[1]) words[a][7:4] <= d[7:4];"
#: Each memory's depth, width and behaviour, and the macros that should hold it.
MEMORIES = {
    "banks": (80, 8, ONE_PORT, "RAM1_64x8 RAM1_16x8"),
    "side by side": (64, 12, ONE_PORT, "RAM1_64x4 RAM1_64x8"),
    "folded": (250, 2, ONE_PORT, "RAM1_64x4 " * 2),
    "masked": (64, 8, f"{HALVES} if (r[0] && !w) q <= words[a];", "RAM1_64x8"),
    "old word": (64, 8, f"{WRITE} if (r[0]) q <= words[b];", "RAM2_32x8 " * 2),
    "old word, one address": (32, 8, f"{WRITE} if (r[0]) q <= words[a];", "RAM2_32x8"),
    "new word": (32, 8, f"{WRITE} if (r[0]) q <= w[0] && a == b ? d : words[b];", "RAM2_32x8"),
    "shared and apart": (32, 8, f"{ONE_PORT} if (r[1] && !w[0]) p <= words[b];", "RAM2_32x8"),
    "two readers": (
        32,
        8,
        f"{WRITE} if (r[0]) q <= words[b]; if (r[1]) p <= w[0] && a == ~b ? d : words[~b];",
        "RAM2_32x8 " * 2,
    ),
    "tiny": (2, 2, ONE_PORT, ""),
    "two writers": (16, 4, f"{ONE_PORT} if (w[1] && !r[0]) words[b] <= ~d;", ""),
}

BENCH = """module bench;
    reg clk, rst;
    reg [1:0] w, r;
    reg [7:0] a, b;
    reg [{width}-1:0] d;
    wire [2*{width}-1:0] got, wanted;
    integer cycle, compared = 0, wrong = 0;
    top netlist(clk, rst, w, r, a, b, d, got[0+:{width}], got[{width}+:{width}]);
    rtl source(clk, rst, w, r, a, b, d, wanted[0+:{width}], wanted[{width}+:{width}]);
    initial begin
        #1 {{clk, rst}} = 1;
        #1 rst = 0;
        for (cycle = 0; cycle < 3000; cycle = cycle + 1) begin
            {{w, r}} = $random;
            d = $random;
            if ($random & 1) a = $unsigned($random) % {depth};
            b = $random & 1 ? a : $unsigned($random) % {depth};
            #1 clk = 1;
            #1 clk = 0;
            if (^wanted[0+:{width}] !== 1'bx) compared = compared + 1;
            if (|(got ^ wanted) === 1 || ^wanted[0+:{width}] !== 1'bx && ^got[0+:{width}] === 1'bx)
                wrong = wrong + 1;
        end
        $display("%d %d", compared, wrong);
    end
endmodule"""


def memory(depth, width, behaviour, name="top", contents=""):
    address_bits = (depth - 1).bit_length()
    return f"""module {name}(input clk, rst, input [1:0] w, r, input [{address_bits - 1}:0] a, b,
                             input [{width - 1}:0] d, output reg [{width - 1}:0] q, p);
        reg [{width - 1}:0] words [0:{depth - 1}];
        {contents}
        always @(posedge clk) begin {behaviour} end
    endmodule\n"""


def assert_alike(folder, library, depth, width, behaviour, contents=""):
    netlist = netlist_verilog(memory(depth, width, behaviour, contents=contents), "top", library)
    bench = BENCH.format(depth=depth, width=width)
    (folder / "all.v").write_text(
        netlist + memory(depth, width, behaviour, "rtl", contents) + bench
    )
    compared, wrong = map(int, icarus_says(folder, "-s", "bench", "all.v").split())
    assert (compared > 2000, wrong) == (True, 0)


@pytest.mark.parametrize("name", MEMORIES)
def test_a_memory_takes_the_least_area_and_behaves_as_its_source(round_pdk, tmp_path, name):
    *shape, macros = MEMORIES[name]
    library = load_library(pdk=round_pdk)
    (mapped,) = map_design(memory(*shape), "top", library).memories
    assert sorted(macro.name for macro in mapped.macros) == sorted(macros.split())
    assert_alike(tmp_path, library, *shape)


@pytest.mark.parametrize(
    ("area", "mark", "macros"),
    [
        (8000, "", ["RAM1_64x4"] * 2),
        (5000, "", ["RAM1_64x8"]),
        (5000, "(* busy *)", ["RAM1_64x4"] * 2),
    ],
)
def test_only_much_area_is_saved_at_twice_the_energy(round_pdk, area, mark, macros):
    """Two words to a row would fit the 64 × 8, which here is smaller than two 64 × 4."""
    path = round_pdk / "libs.ref/sram/lib/RAM1_64x8_typ.lib"
    path.write_text(path.read_text().replace("area : 7120", f"area : {area}"))
    source = memory(128, 4, ONE_PORT).replace("reg [3:0] words", f"{mark} reg [3:0] words")
    (mapped,) = map_design(source, "top", load_library(pdk=round_pdk)).memories
    assert [macro.name for macro in mapped.macros] == macros


def test_an_assumed_macro_behaves_as_its_source(round_file, tmp_path):
    assert_alike(tmp_path, load_library(round_file(reset=True)), 100, 7, MEMORIES["old word"][2])


@pytest.mark.parametrize("name", ["masked", "old word", "new word", "two readers"])
def test_a_memory_in_flip_flops_behaves_as_its_source(round_file, tmp_path, name):
    library = load_library(round_file(reset=True), assume={"macro_um2": 1e6})
    shape = 20, 8, MEMORIES[name][2]
    assert map_design(memory(*shape), "top", library).memories[0].built_of == "flip-flops"
    assert_alike(tmp_path, library, *shape)


def test_memories_in_flip_flops_that_are_accessed_together_become_one(round_library, tmp_path):
    more = "reg [1:0] more [0:3];"
    both = f"{WRITE} if (w[0]) more[a] <= ~d; if (r[0]) begin q <= words[b]; p <= more[b]; end"
    (mapped,) = map_design(memory(4, 2, both, contents=more), "top", round_library).memories
    assert (mapped.width, mapped.built_of) == (4, "flip-flops")
    assert_alike(tmp_path, round_library, 4, 2, both, more)


def test_a_rom_is_logic(round_pdk, tmp_path):
    contents = "integer i; initial for (i = 0; i < 256; i = i + 1) words[i] = i * i / 7;"
    rom, library = (256, 8, "if (r[0]) q <= words[a];"), load_library(pdk=round_pdk)
    (mapped,) = map_design(memory(*rom, contents=contents), "top", library).memories
    assert mapped.built_of == "logic"
    assert_alike(tmp_path, library, *rom, contents)


def cost(library, depth):
    """Of 3 writes and 50 reads."""

    def drive(chip):
        chip.set({"w": 1, "d": 77})
        chip.tick(3)
        chip.set({"w": 0, "r": 1})
        chip.tick(50)
        assert chip.get("q") == 77
        chip.set({"r": 0})

    verilog = memory(depth, 8, ONE_PORT)
    hardware = Hardware(
        verilog=verilog, top="top", drive=drive, seconds=BLOCK_SECONDS, clock_hz=1e3
    )
    return measure(hardware, library)


def test_a_macro_costs_what_its_liberty_says_and_only_one_bank_is_selected(round_pdk, bare):
    report = cost(bare(pdk=round_pdk), 128)
    (listed,), row = report.as_json()["memories"], report.modules["top.words"]
    assert listed == {
        "name": "top.words",
        "depth": 128,
        "width": 8,
        "area_um2": row.area_um2,
        "power_w": row.power_w,
        "built_of": "macros",
        "macro": "RAM1_64x8",
        "macros": {"RAM1_64x8": 2},
    }
    logic = row.area_um2 - 2 * 7120
    assert 0 < logic < 1500
    assert row.energy_by_kind_j["memory"] * 1e12 == approx(3 * 16 + 50 * 8)
    assert row.energy_by_kind_j["leakage"] * 1e9 == approx((1024 + logic) * BLOCK_SECONDS)
    assert 1e9 / report.fmax_hz > 2 * 5
    assert report.assumed_area_um2 == report.assumed_power_w == 0


def test_with_no_macros_one_is_assumed_as_the_user_says(round_file):
    terms = {"macro_um2": 1000, "column_um2": 100, "bit_um2": 1, "write_ratio": 2, "fill": 1}
    terms |= {"macro_pj": 3, "column_pj": 0.5, "bit_pj": 0.01}
    report = cost(load_library(round_file(), assume=terms), 100)
    (listed,) = report.memories
    assert (listed.macro, listed.built_of) == (None, "assumed macros")
    assert report.assumed_area_um2 == approx(1000 + 800 + 800, abs=100)
    assert report.energy_by_kind_j["memory"] * 1e12 == approx((3 * 2 + 50) * (3 + 4 + 8))
    assert report.assumed_power_w == listed.power_w


def test_padding_a_memory_never_makes_it_smaller(round_library):
    reports = [cost(round_library, depth) for depth in (2, 8, 16, 24, 32, 128)]
    assert {report.memories[0].built_of for report in reports} == {"flip-flops", "assumed macros"}
    areas = [report.area_um2 for report in reports]
    assert areas == sorted(areas)
