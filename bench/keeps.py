"""Keeping the highest dice, beside icepool."""

from collections.abc import Iterator
from functools import partial

import icepool

import oddsmith
from harness import Row, agree, best_times, duration
from uncached import time_afresh

# icepool cuts explosions at a depth that it is given. At 17, as in Oddsmith's list, under 1e-15 is left out.
DEPTH = 17


def kept(dice: int, sides: int, keep: int) -> icepool.Die:
    return icepool.d(sides).pool(dice).highest(keep).sum()


def kept_exploding() -> icepool.Die:
    return icepool.d10.explode(depth=DEPTH).pool(10).highest(5).sum()


def row(work: str, ours, peer_time: float, target: float) -> Row:
    (our_time,) = best_times(ours)
    return Row(
        work, "icepool", peer_time / our_time, target, f"{duration(our_time)} against {duration(peer_time)}"
    )


def rows() -> Iterator[Row]:
    for dice, sides, keep in [(50, 20, 25), (100, 20, 50), (100, 100, 10)]:
        expr = f"{dice}d{sides}kh{keep}"
        peer_time, theirs = time_afresh(partial(kept, dice, sides, keep))
        found = oddsmith.distribution(expr, exact=True)
        agree(found.pmf, [float(chance) for chance in theirs.values()])
        if found.exact["pmf"] != list(theirs.values()):
            raise AssertionError(f"the exact answers for {expr} differ")
        yield row(expr, lambda expr=expr: oddsmith.distribution(expr).pmf, peer_time, 1000)
        yield row(f"{expr}, exact", partial(oddsmith.distribution, expr, exact=True), peer_time, 10)

    peer_time, theirs = time_afresh(kept_exploding)
    found = oddsmith.distribution("10d10!!kh5")
    uncut = found.outcomes < 10 * DEPTH
    agree(found.pmf[uncut], [float(theirs[outcome]) for outcome in found.outcomes[uncut].tolist()])
    yield row("10d10!!kh5", lambda: oddsmith.distribution("10d10!!kh5").pmf, peer_time, 50)
