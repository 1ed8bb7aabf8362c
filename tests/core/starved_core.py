"""Run by test_failed_allocations.py, against a core that is linked with failing_allocator.c."""

import ctypes
from functools import partial
from itertools import count

import numpy as np

import oddsmith
from oddsmith.core import _native

CORE = ctypes.CDLL(_native.__file__)
BEFORE_FAILURE = ctypes.c_long.in_dll(CORE, "allocations_before_failure")
LIVE_BLOCKS = ctypes.c_long.in_dll(CORE, "live_blocks")

EVERYTHING = {"steps": 3, "percentiles": [50], "simulate": 10, "seed": 1}
DENSE = np.vstack([np.full((79, 80), 1 / 80), np.eye(80)[-1:]])
LOOP = {"a": {"b": 0.5, "end": 0.25, "c": 0.25}, "b": {"a": 1}, "c": {"d": 1}, "d": {"c": 1}}
QUESTIONS = [
    partial(oddsmith.distribution, "3d6+2d8+5d{1,1,2}"),
    partial(oddsmith.distribution, "4d6kh3"),
    partial(oddsmith.distribution, "if(flip(0.5), d6 // 2, 5000 + d100)"),
    partial(oddsmith.distribution, "150d2dl1"),
    partial(oddsmith.distribution, "let p = 5d6; nth(p, 1) - nth(p, 4)"),
    partial(oddsmith.distribution, "(d4)d6 * (d20 - 9)"),
    partial(oddsmith.distribution, "let x = d8; x + if(x > 2, (let y = d(x); 840 / x / y), 1 / 2)"),
    partial(oddsmith.distribution, "straight(9d9)", exact=True),
    partial(oddsmith.distribution, "let a = 3d4; let b = 3d4; sum(nth(a, k) > nth(b, k) for k in 1..3)"),
    partial(oddsmith.chain, transitions=LOOP, start="a", include="from_state,limit", steps=3),
    partial(oddsmith.chain, states=list(map(str, range(80))), matrix=DENSE, start="0", **EVERYTHING),
    partial(oddsmith.ruin, start=10, goal=300, step="d{2,-1}", **EVERYTHING),
    partial(oddsmith.roll, "4d6kh3 + matches(draw(3, d{1..4:2}))", seed=1),
    partial(oddsmith.reroll_game, dice=4, sides=4, **EVERYTHING),
]

for ask in QUESTIONS:
    for allowed in count():
        BEFORE_FAILURE.value = allowed
        try:
            ask()
            refused = False
        except MemoryError:
            refused = True
        has_failed = BEFORE_FAILURE.value < 0
        assert refused == has_failed, f"{ask}: allocation {allowed} failed unnoticed"
        assert LIVE_BLOCKS.value == 0, f"{ask}: a leak when allocation {allowed} fails"
        if not has_failed:
            break
    assert allowed > 0, f"{ask} allocates nothing, so it tests nothing"
