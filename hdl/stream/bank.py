"""The fusion bank. Few lines get a vote, so it keeps the votes and not a counter for each line."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.matrix.reader import BAR_BITS, claims
from stochloc.golden.stream.parameters import StreamParameters

from ..front.levels import BAR
from ..memories import SinglePort
from ..parts import taken, wire
from .voter import vote_layout


def kept_vote(machine: StreamParameters) -> data.StructLayout:
    vote = vote_layout(machine).members
    return data.StructLayout({"line": vote["line"], "weight": vote["weight"], "quiet": 1})


def bank_port(machine: StreamParameters) -> wiring.Signature:
    """Seen by the reader. A `vote` and its `bar` come a cycle after `en`, and hold.

    `rebar` gives the vote at `addr`, which must be that one, a `new_bar`. There are `count` votes.
    """
    places = range(machine.most_votes + 1)
    asked = {"en": Out(1), "addr": Out(places), "rebar": Out(1), "new_bar": Out(BAR_BITS)}
    told = {"vote": In(kept_vote(machine)), "bar": In(BAR_BITS), "count": In(places)}
    return wiring.Signature(asked | told)


class FusionBank(wiring.Component):
    """A line's counter is the sum of its votes here. Matches `golden.stream.chip.Chip.fuse`.

    | Port | Carries |
    |---|---|
    | `voted`, `vote`, `last` | As the `Voter` gives them, unless the bank is `full` |
    | `clear` | Drops the votes so far |
    | `full`, `release` | A block has ended; it has been read |
    | `port`, `bars` | For the reader, with each band's level under which a frame is quiet |
    | `sent` | With the setting `bank`, after `release`: each vote, then one that weighs 0 |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                **dict.fromkeys(("voted", "last", "clear", "release"), In(1)),
                "vote": In(vote_layout(machine)),
                "full": Out(1),
                "port": In(bank_port(machine)),
                "bars": In(data.ArrayLayout(BAR, BANDS)),
                "sent": Out(stream.Signature(kept_vote(machine))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, port = Module(), self._machine, self.port
        entry = data.StructLayout({"vote": vote_layout(machine), "bar": BAR_BITS})
        m.submodules.votes = votes = SinglePort(entry, machine.most_votes)
        old, new = votes.read_data.vote, votes.write_data
        adding = wire(
            m, self.voted & self.vote.weight.any() & (port.count != machine.most_votes), "adding"
        )
        bar = Mux(old.band, *self.bars[::-1]) if machine.close_pairs else self._higher_bar()
        m.d.comb += [
            votes.addr.eq(Mux(self.full, port.addr, port.count)),
            votes.read.eq(port.en),
            votes.write.eq(adding | port.rebar),
            new.vote.eq(Mux(port.rebar, old, self.vote)),
            new.bar.eq(Mux(port.rebar, port.new_bar, int(claims(machine.vote_rule)[0]))),
            port.vote.eq(Cat(old.line, old.weight, old.level < bar)),
            port.bar.eq(votes.read_data.bar),
        ]
        with m.If(adding):
            m.d.sync += port.count.eq(port.count + 1)
        with m.If(self.voted & self.last):
            m.d.sync += self.full.eq(1)
        done = self._send(m, votes) if machine.bank else self.release
        with m.If(done | self.clear):
            m.d.sync += [self.full.eq(0), port.count.eq(0)]
        return m

    def _higher_bar(self) -> Signal:
        low, high = self.bars
        return Mux(low > high, low, high)

    def _send(self, m: Module, votes: SinglePort) -> Signal:
        """Gives a pulse when the last has gone."""
        place, fetching = Signal.like(self.port.count), Signal()
        more = wire(m, place != self.port.count, "more")
        done = wire(m, taken(self.sent) & ~more, "done")
        m.d.sync += fetching.eq(self.release | taken(self.sent) & more)
        with m.If(fetching):
            m.d.comb += [votes.read.eq(more), votes.addr.eq(place)]
            m.d.sync += self.sent.valid.eq(1)
        with m.If(taken(self.sent)):
            m.d.sync += [self.sent.valid.eq(0), place.eq(Mux(more, place + 1, 0))]
        with m.If(self.sent.valid & more):
            m.d.comb += self.sent.payload.eq(self.port.vote)
        return done
