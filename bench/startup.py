"""How long the command takes, from start to finish, beside importing NumPy."""

import compileall
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import oddsmith
from harness import Row, best_times, duration


def rows() -> Iterator[Row]:
    # pip compiles what it installs, NumPy included; a checkout may have been kept from caching bytecode.
    compileall.compile_dir(Path(oddsmith.__file__).parent, quiet=1)
    ours = partial(_run, "-m", "oddsmith", "dice", "3d6")
    if b"12.5000%" not in ours():
        raise AssertionError("`oddsmith dice 3d6` did not print the chance of a 10")
    our_time, numpy_time = best_times(ours, partial(_run, "-c", "import numpy"), seconds=3, rounds=6)
    # The target is to take at most twice as long: half the speed.
    detail = f"{duration(our_time)} against {duration(numpy_time)}"
    yield Row(
        "`oddsmith dice 3d6`, start to finish",
        '`python -c "import numpy"`',
        numpy_time / our_time,
        0.5,
        detail,
    )


def _run(*arguments: str) -> bytes:
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout
