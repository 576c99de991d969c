"""A library with round numbers, so that results can be worked by hand, and a real one."""

import subprocess
from functools import partial

import pytest

from stochloc.eda.tools import find_tool
from stochloc.synth.library.loading import load_library


def round_liberty(
    *, ns=1.0, pf=1.0, nw=1.0, units=("1ns", "1,pf", "1nW"), clock_gate=False, reset=False
):
    """At 2 V. `ns`, `pf` and `nw` are what those quantities come to in the file's `units`.

    A cell's delay is 0.1 ns, plus 10 ns a pF of load, plus half its input's slew; its output's
    slew is 0.2 ns. Energies are (rising, falling), in pJ. With `reset` the flip-flop has one,
    and there are cells to tie it off.
    """

    def table(name, rows):
        return f"{name}(by_load_and_slew) {{ values({', '.join(rows)}); }}"

    def constant(name, value):
        return f'{name}(scalar) {{ values("{value}"); }}'

    def energy(rise, fall, related=""):
        tables = constant("rise_power", rise * pf) + constant("fall_power", fall * pf)
        return f"internal_power() {{ {related} {tables} }}"

    def pin(name, load, extra=""):
        return f"pin({name}) {{ direction : input; capacitance : {load * pf}; {extra} }}\n"

    def output(function, sense, energies):
        rows = [f'"{(0.15 + 10 * c) * ns}, {(0.6 + 10 * c) * ns}"' for c in (0, 1)]
        tables = "".join(
            table(f"cell_{edge}", rows) + constant(f"{edge}_transition", 0.2 * ns)
            for edge in ("rise", "fall")
        )
        groups = "".join(
            f'timing() {{ related_pin : "{name}"; timing_sense : {sense}_unate; {tables} }}\n'
            + energy(*pair, f'related_pin : "{name}";')
            for name, pair in energies.items()
        )
        return f'pin(Y) {{ direction : output; function : "{function}"; {groups} }}'

    def cell(name, area, *parts):
        leakage = f"cell_leakage_power : {area * nw};"
        return f"cell({name}) {{ area : {area}; {leakage} {' '.join(parts)} }}\n"

    def gate(name, area, function, sense, energies):
        pins = [pin(each, 0.01) for each in energies]
        return cell(name, area, *pins, output(function, sense, energies))

    limits = constant("rise_constraint", 0.3 * ns) + constant("fall_constraint", 0.3 * ns)
    setup = f'timing() {{ related_pin : "CK"; timing_type : setup_rising; {limits} }}'
    storage = (
        pin("D", 0.02, setup + energy(0.02, 0.04)),
        pin("CK", 0.03, energy(0.01, 0.09)),
        output("IQ", "non", {"CK": (0.1, 0.3)}),
    )
    flip_flop = 'next_state : "D"; clocked_on : "CK";' + 'clear : "!RN";' * reset
    cells = [
        gate("INV", 10, "A'", "negative", {"A": (0.03, 0.01)}),
        gate("BUF", 20, "A", "positive", {"A": (0.05, 0.05)}),
        gate("NAND", 20, "!(A B)", "negative", {"A": (0.01, 0.01), "B": (0.04, 0.04)}),
        gate("AND", 25, "A & B", "positive", {"A": (0.1, 0.1), "B": (0.1, 0.1)}),
        cell("DFF", 100, f"ff(IQ, IQN) {{ {flip_flop} }}", *storage, pin("RN", 0.05) * reset),
        cell("LAT", 50, 'latch(IQ, IQN) { data_in : "D"; enable : "CK"; }', *storage),
    ]
    if reset:
        cells += [cell(f"TIE{level}", 5, output(level, "", {})) for level in (0, 1)]
    if clock_gate:
        roles = {"E": "enable", "CK": "clock", "SE": "test"}
        pins = [pin(name, 0.01, f"clock_gate_{role}_pin : true;") for name, role in roles.items()]
        style = 'clock_gating_integrated_cell : "latch_posedge_precontrol"; dont_use : true;'
        cells.append(cell("ICG", 60, style, *pins, output("CK", "positive", {"CK": (0.1, 0.1)})))
    return liberty("round", "".join(cells), ns=ns, pf=pf, units=units)


def liberty(name, body, *, ns=1.0, pf=1.0, units=("1ns", "1,pf", "1nW")):
    return f"""library({name}) {{
        time_unit : "{units[0]}"; capacitive_load_unit({units[1]});
        leakage_power_unit : "{units[2]}"; voltage_unit : "1V"; nom_voltage : 2;
        lu_table_template(by_load_and_slew) {{
            variable_1 : total_output_net_capacitance; variable_2 : input_net_transition;
            index_1("0, {pf}"); index_2("{0.1 * ns}, {ns}");
        }}
        {body}
    }}"""


def round_macro(address_bits, width, ports):
    """It takes 2,000 µm² and 10 a bit for each port, and leaks 1 nW a bit.

    A read takes 5 ns and 1 pJ for each bit of a word, and a write twice that energy.
    """
    bits, name = width << address_bits, f"RAM{len(ports)}_{1 << address_bits}x{width}"

    def pin(name, bus="", extra="", way="input"):
        kind, typed = ("bus", f"bus_type : {bus};") if bus else ("pin", "")
        return f"{kind}({name}) {{ {typed} direction : {way}; capacitance : 0.01; {extra} }}\n"

    def port(p):
        states = {f"{p}MEN & {p}REN & !{p}WEN": width, f"{p}MEN & !{p}REN & {p}WEN": 2 * width}
        energies = "".join(
            f'internal_power() {{ when : "{when}"; rise_power(scalar) {{ values({pj}); }} }}'
            for when, pj in states.items()
        )
        access = f'timing() {{ related_pin : "{p}CLK"; cell_rise(scalar) {{ values(5); }} }}'
        return [
            *(pin(p + role) for role in ("MEN", "REN", "WEN", "DLY", "BIST_EN")),
            *(pin(p + role, "word") for role in ("DIN", "BM")),
            pin(p + "CLK", extra=energies),
            pin(p + "ADDR", "address"),
            pin(p + "DOUT", "word", access, "output"),
        ]

    return name, liberty(
        name,
        f"""type(word) {{ bit_width : {width}; }} type(address) {{ bit_width : {address_bits}; }}
        cell({name}) {{
            memory() {{ type : ram; }} cell_leakage_power : {bits};
            area : {(2000 + 10 * bits) * len(ports)};
            {"".join(each for p in ports for each in port(p))}
        }}""",
    )


def icarus_says(folder, *arguments):
    """What the Verilog prints, compiled with these `arguments` in `folder`."""
    icarus = find_tool("iverilog")
    icarus.run(arguments, log_file=folder / "icarus.log")
    vvp = icarus.sibling("vvp").path
    return subprocess.check_output([vvp, "a.out"], cwd=folder, text=True).strip()


@pytest.fixture
def round_pdk(tmp_path):
    """The folder of a process with those cells and macros. At its slow corner times double."""
    folder = tmp_path / "my pdks" / "round130"
    cells = {"clock_gate": True, "reset": True}
    slow = round_liberty(ns=2, **cells).replace("(round)", "(round_slow)")
    files = {
        "cells/lib/cells_typ.lib": round_liberty(**cells),
        "cells/lib/cells_slow.lib": slow.replace("nom_voltage : 2", "nom_voltage : 1.8"),
    }
    for shape in ((6, 8, ["A_"]), (4, 8, ["A_"]), (6, 4, ["A_"]), (5, 8, ["A_", "B_"])):
        name, files[f"sram/lib/{name}_typ.lib"] = round_macro(*shape)
    for name, text in files.items():
        (path := folder / "libs.ref" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


@pytest.fixture
def bare():
    """Loads a library with no wires, and no space between its cells."""
    return partial(load_library, assume={"wire_um": 0, "wire_ff_per_um": 0, "fill": 1})


@pytest.fixture
def round_file(tmp_path):
    """Writes that library, with any options of `round_liberty`, and gives its path."""

    def write(name="round cells", **options):
        path = tmp_path / f"{name}.lib"
        path.write_text(round_liberty(**options))
        return path

    return write


@pytest.fixture
def round_library(round_file, bare):
    return bare(round_file())


@pytest.fixture(scope="session")
def osu018():
    return load_library()
