"""Toggle coverage of a case, bit by bit."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from pathlib import Path

from .build import build
from .case import Case


def toggle_counts(case: Case) -> Counter[str]:
    """How often each bit of each signal rose, and how often it fell, by `module.signal[bit]:0->1`.

    The instances of one module are summed.
    """
    with tempfile.TemporaryDirectory(prefix="stochloc-") as folder:
        case.check(build(case.verilog, "verilator", coverage=True), keep=Path(folder))
        points = re.findall(r"^C '(.*)' (\d+)$", Path(folder, "coverage.dat").read_text(), re.M)
    counts: Counter[str] = Counter()
    for key, count in points:
        fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
        signal = re.sub("__0([0-9a-f]{2})", lambda code: chr(int(code[1], 16)), fields["o"])
        counts[f"{fields['page'].partition('/')[2]}.{signal}"] += int(count)
    return counts
