"""Chains given as arrays, beside LAPACK and SuperLU.

Oddsmith reads and checks the matrix, and gives each end and the mean and variance of the length. A peer is
handed I - Q ready made, and makes one solve, for an end and the mean length.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from harness import Row, agree, race
from oddsmith.games.chains.question import chain

BANDED_STATES = 100_000
MOST_MEMORY_MIB = 200


def dense_matrix(size: int) -> Any:
    """Its first and last states are absorbing, as are those of the banded one."""
    matrix = np.random.default_rng(1).random((size, size))
    matrix[[0, -1]] = 0
    matrix[0, 0] = matrix[-1, -1] = 1
    return matrix / matrix.sum(axis=1, keepdims=True)


def banded_matrix(size: int, reach: int) -> Any:
    """A walk of up to `reach` either way, with other odds in each state."""
    inner = np.arange(1, size - 1, dtype=np.int32)
    targets = np.clip(inner[:, None] + np.arange(-reach, reach + 1, dtype=np.int32), 0, size - 1)
    weights = np.random.default_rng(1).uniform(0.98, 1, targets.shape)
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = np.r_[0, 1 + np.arange(size - 1) * targets.shape[1], targets.size + 2]
    matrix = scipy.sparse.csr_array(
        (np.r_[1, weights.ravel(), 1], np.r_[0, targets.ravel(), size - 1], offsets)
    )
    matrix.sum_duplicates()
    return matrix


def compare(work: str, matrix: Any, peer: str, target: float | None, tolerance: float) -> Row:
    from scipy.sparse.linalg import spsolve

    size = matrix.shape[0]
    start = size // 2
    if scipy.sparse.issparse(matrix):
        system = (scipy.sparse.eye_array(size - 2) - matrix[1:-1, 1:-1]).tocsc()
        solve, winning = spsolve, matrix[1:-1, [size - 1]].toarray()
    else:
        system = np.eye(size - 2) - matrix[1:-1, 1:-1]
        solve, winning = np.linalg.solve, matrix[1:-1, -1:]
    given = np.hstack([winning, np.ones_like(winning)])
    answer = chain(matrix=matrix, start=start)
    agree(
        [answer["ends"][str(size - 1)], answer["length"]["mean"]], solve(system, given)[start - 1], tolerance
    )
    return race(work, lambda: chain(matrix=matrix, start=start), {peer: lambda: solve(system, given)}, target)


def memory_row(reach: int) -> Row:
    """The peak of a fresh process that builds the matrix and solves it: Python, NumPy and SciPy included."""
    output = subprocess.check_output([sys.executable, Path(__file__), str(reach)], text=True)
    peak = float(output)
    work = f"banded chain, {BANDED_STATES:,} states, ±{reach}: memory"
    return Row(
        work, f"{MOST_MEMORY_MIB} MiB", MOST_MEMORY_MIB / peak, 1, f"{peak:.0f} MiB in the whole process"
    )


def rows() -> Iterator[Row]:
    yield compare("dense chain, 1,000 states", dense_matrix(1_000), "numpy.linalg.solve", 1 / 3, 1e-11)
    for reach in (1, 2, 6, 20):
        # LU subtracts, and on a game of a billion steps it is the peer that loses the digits.
        matrix = banded_matrix(BANDED_STATES, reach)
        yield compare(f"banded chain, {BANDED_STATES:,} states, ±{reach}", matrix, "SciPy spsolve", 1, 1e-5)
    yield memory_row(6)


if __name__ == "__main__":
    chain(matrix=banded_matrix(BANDED_STATES, int(sys.argv[1])), start=BANDED_STATES // 2)
    # Not getrusage, whose peak a process inherits from its parent.
    print(int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024)
