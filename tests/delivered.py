"""Runs what `stochloc rtl` writes, as a team without Python would."""

import re

from stochloc.eda.tools import find_tool


def run_bench(folder, standard="-g2012", also=(), defines=()):
    """What the delivered bench prints under Icarus, compiled together with the sources `also`."""
    iverilog, log = find_tool("iverilog"), folder / "log"
    [bench] = folder.glob("*_tb.v")
    sources = [*sorted(folder.glob("*.v")), *also]
    flags = [standard, *(f"-D{name}" for name in defines)]
    iverilog.run([*flags, "-s", bench.stem, "-o", "bench", *sources], log_file=log)
    iverilog.sibling("vvp").run(["bench"], log_file=log)
    return log.read_text()


def unknown_after_reset(folder, top, standard, cycles):
    """The outputs of `top` with an X, under a bench whose inputs never had an edge at time 0."""
    text = re.search(rf"^module {top}\(.*?^endmodule", _sources(folder), re.M | re.S)[0]
    ports = re.findall(r"^  (input|output) (\[\d+:0\] )?(\w+);$", text, re.M)
    outputs = [name for way, _, name in ports if way == "output"]
    assert outputs
    lines = [
        "module own_tb;",
        *(f"reg {bits}{n} = {int(n == 'rst')};" for way, bits, n in ports if way == "input"),
        *(f"wire {bits}{name};" for way, bits, name in ports if way == "output"),
        f"{top} dut({', '.join(f'.{name}({name})' for *_, name in ports)});",
        "always #5 clk = !clk;",
        f"initial begin repeat ({cycles}) @(posedge clk); rst <= 0;",
        "repeat (20) @(negedge clk) begin",
        *(f'if (^{name} === 1\'bx) $display("unknown {name}");' for name in outputs),
        'end $display("ended"); $finish; end endmodule',
    ]
    for bench in folder.glob("*_tb.v"):
        bench.unlink()
    (folder / "own_tb.v").write_text("\n".join(lines))
    printed = run_bench(folder, standard)
    assert "ended" in printed
    return set(re.findall(r"unknown (\w+)", printed))


def _sources(folder):
    return "\n".join(path.read_text() for path in folder.glob("*.v"))
