"""The boards and their microphones: fit, speech from pin to pin, accuracy, sleep and power.

python -m bench.board --speech DIR [--netlist] [--pdk DIR] [--only PART ...]
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import soxr

from bench.common import REPORTING_SEED, bench_parser, print_table, speech_clips
from stochloc.api.listen import listen
from stochloc.api.synth import build_bitstream
from stochloc.designs.board import on_board
from stochloc.designs.stream import StreamDesign
from stochloc.golden.arrays import Floats, Ints
from stochloc.golden.board.model import blocks_of
from stochloc.golden.board.parameters import FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import OVERLAP
from stochloc.golden.board.sleep import LINGER, Sleeper
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.chip import Chip
from stochloc.golden.suites import SUITES, Scene, position_errors
from stochloc.hdl.generate import board_verilog
from stochloc.sim.board.inmp441 import words_for
from stochloc.sim.board.running import check, play
from stochloc.sim.board.t5838 import bits_for
from stochloc.sim.build import build
from stochloc.synth.board.bitstream import COUNTED
from stochloc.synth.estimate.flow import measure
from stochloc.synth.library.cells import Library
from stochloc.synth.library.loading import load_library

from .gate_level import routed_verilog
from .power import MICROPHONE_ASLEEP, MICROPHONE_AWAKE, system

DESIGN, I2S = on_board("stream", PAPER_ROOM)
_, PDM = on_board("stream", PAPER_ROOM, pdm=True)
BOARDS = {"I2S": I2S, "PDM": PDM}
#: Scenes have twice the chip's rate, so that what the PDM filter lets fold over is counted.
RATE, SIZE = 2 * DESIGN.machine.sample_rate, DESIGN.block_samples
_TALKING_DB = 60
_LEVELS_DB = (40, 45, 50, 60, 80, 100)
_SCENES = 100
_BUILDS = (
    ("icebreaker", "stream"),
    ("icebreaker", "stream-stochastic"),
    ("ulx3s-25f", "stream-stochastic"),
)
_BUILT = ("Board", "Design", "Microphones", "Logic cells", "Block RAMs", "SPRAMs", "Multipliers")
_PARTS = ("fit", "pins", "accuracy", "waking", "power")

Rows = Iterator[tuple[object, ...]]


def scene(clips: list[Floats], suite: str, number: int, blocks: int = 1) -> Scene:
    seconds = 2 * (blocks * SIZE + OVERLAP) / RATE
    return SUITES[suite].scene(clips, REPORTING_SEED + number, seconds=seconds, rate=RATE)


def sound(board: BoardParameters, audio: Floats, spl_db: float, seed: int = 0) -> Ints:
    """What the microphones send. An I2S microphone's own filter is taken as ideal."""
    if board.pdm:
        return bits_for(audio, spl_db, seed, FRAME_CLOCKS // 2)
    return words_for(soxr.resample(audio, 2, 1), spl_db, seed)


def fit() -> Rows:
    for (board, design), name in product(_BUILDS, BOARDS):
        built = build_bitstream(board=board, design=design, pdm=BOARDS[name].pdm)
        used = (f"{getattr(built, kind):,}" for kind in COUNTED)
        speed = f"{built.fmax_hz / 1e6:.1f} MHz", f"{built.delay_s * 1e3:.0f} ms"
        yield f"`{board}`", f"`{design}`", name, *used, *speed


def pin_to_pin(clips: list[Floats], netlist: bool) -> Rows:
    """Two blocks, so that the second is heard while the first is searched."""
    speech = scene(clips, "anywhere", 0, blocks=2)
    for name, board in BOARDS.items():
        sent = sound(board, speech.audio, _TALKING_DB)
        verilog = board_verilog(board, DESIGN.machine, DESIGN.table)
        outcome = play(
            build(routed_verilog(verilog) if netlist else verilog, "verilator"), board, sent
        )
        delays = check(outcome, board, Chip(DESIGN.machine, DESIGN.table), sent)
        for block, delay in zip(listen(outcome.received), delays, strict=True):
            places = [(each.x, each.y) for each in block.talkers if each.x is not None]
            error = position_errors(speech.positions, np.array(places)).mean()
            yield name, len(block.talkers), f"{error:.2f} m", f"{delay * 1e3:.0f} ms"


def accuracy(clips: list[Floats]) -> Rows:
    """Mean error of one block on the model, with the microphones' own noise."""
    for suite in ("anywhere", "room"):
        scenes = [scene(clips, suite, number) for number in range(_SCENES)]
        for name, board in BOARDS.items():
            errors = np.zeros((len(scenes), len(_LEVELS_DB)))
            for number, level in np.ndindex(errors.shape):
                sent = sound(board, scenes[number].audio, _LEVELS_DB[level], number)
                found = Chip(DESIGN.machine, DESIGN.table).run(blocks_of(board, sent)[0], 2).found
                places = DESIGN.candidates[DESIGN.table.places[[each.line for each in found]]]
                errors[number, level] = position_errors(scenes[number].positions, places).mean()
            yield f"`{suite}`", name, *(f"{error:.2f}" for error in errors.mean(axis=0))


def waking(clips: list[Floats]) -> Rows:
    """One talker starts at any moment of a block that the core sleeps through."""
    quiet, rng = 4, np.random.default_rng(REPORTING_SEED)
    for spl_db in (40, 45, 60):
        slept = []
        for _ in range(_SCENES):
            clip, start = clips[rng.integers(len(clips))], rng.integers(2 * SIZE)
            onset = int(np.argmax(np.abs(clip) > clip.std()))
            audio = np.zeros((2 * (quiet + 5) * SIZE + 2 * OVERLAP, 1))
            speech = audio[2 * quiet * SIZE + start :, 0]
            speech[:] = np.resize(clip[onset:], len(speech))
            # `sound` takes the level over all of `audio`, silence included.
            level = spl_db + 20 * np.log10(audio.std() / speech.std())
            heard = map(Sleeper().run, blocks_of(PDM, sound(PDM, audio, level, int(start))))
            slept.append([block is None for block in heard][quiet:])
        first, second, *later = np.mean(slept, axis=0)
        yield spl_db, f"{first:.0%}", f"{second:.0%}", f"{np.mean(later):.1%}"


def power(clips: list[Floats], library: Library) -> Rows:
    design = StreamDesign("stream-stochastic", PAPER_ROOM, {})
    speech = blocks_of(PDM, sound(PDM, scene(clips, "room", 0, blocks=2).audio, _TALKING_DB))
    silence = [np.zeros_like(speech[0])] * (LINGER + 2)
    for name, blocks, awake in (("Speech", speech, 4), ("Silence", silence, 1)):
        chip = measure(system(design.machine, design.table, blocks), library)
        core = sum(cost.power_w for part, cost in chip.modules.items() if "stream" in part)
        microphones = awake * MICROPHONE_AWAKE + (4 - awake) * MICROPHONE_ASLEEP
        watts = core, chip.power_w - core, microphones, chip.power_w + microphones
        yield name, *(f"{each * 1e6:.0f}" for each in watts), f"{chip.area_um2 / 1e6:.2f} mm²"


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("--netlist", action="store_true", help="simulate the iCE40 cells")
    parser.add_argument("--pdk", type=Path, help="default: pdk/ihp-sg13g2 under --data, or osu018")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    args = parser.parse_args()
    found = args.data.glob("pdk/ihp-sg13g2") if args.data else iter(())
    library = load_library(pdk=args.pdk or next(found, None))
    clips = speech_clips(args.speech, RATE)
    tables = {
        "fit": (
            "The paper's room on each board",
            [*_BUILT, "Fastest clock, estimated", "Longest delay"],
            fit(),
        ),
        "pins": (
            "From pin to pin: the UART's bytes equal the model's, and no sample is dropped",
            ["Microphones", "Talkers found of 2", "Error", "Delay"],
            pin_to_pin(clips, args.netlist),
        ),
        "accuracy": (
            "Mean error in metres, by the level of speech in dB SPL",
            ["Suite", "Microphones", *map(str, _LEVELS_DB)],
            accuracy(clips),
        ),
        "waking": (
            "Blocks of speech that are slept through",
            ["dB SPL", "The first", "The second", "Later ones"],
            waking(clips),
        ),
        "power": (
            f"Estimated power in µW, on {library.name}",
            ["During", "Core", "Receiver, sleep and UART", "Microphones", "In all", "Area"],
            power(clips, library),
        ),
    }
    for part in args.only:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
