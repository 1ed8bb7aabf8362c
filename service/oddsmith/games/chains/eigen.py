"""Eigenvalues and eigenvectors of a chain's matrix, such that P is the sum of λ · right · left.

Where the probabilities are known exactly and the chain is small, the characteristic polynomial is factored,
which settles the eigenvalues and whether the vectors exist. Otherwise LAPACK finds them.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import numpy as np

from oddsmith.budget import Budget
from oddsmith.errors import Notice
from oddsmith.exact import ExactValues
from oddsmith.games.chains.model import NO_END, Chain

if TYPE_CHECKING:
    from oddsmith.games.chains.spectrum import Eigenspace

_MOST_STATES_TO_FACTOR = 120
_LARGEST_RESIDUAL = 1e-9
# Rounding splits a defective eigenvalue in two, with vectors about 1e8 long that cancel.
_LARGEST_TERM = 1e6


class Complex(TypedDict):
    re: float
    im: float


class Eigenvectors(TypedDict):
    states: list[str]  # the order of each vector's entries
    left: list[list[Complex]]
    right: list[list[Complex]]


class _Pair(NamedTuple):
    """An eigenvalue and its vectors, where they are known."""

    value: complex
    left: Any = None
    right: Any = None
    exact_value: tuple[Any, Any] = (None, None)
    exact_left: list[Any] | None = None
    exact_right: list[Any] | None = None


def eigen(
    chain: Chain, budget: Budget, exact: ExactValues | None, notices: list[Notice]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`eigenvalues` and `eigenvectors` for the answer, and for its exact part."""
    size = chain.size
    budget.charge(2e-4 + 1e-6 * size**2, 600 * size**2)
    matrix = np.zeros((size, size))
    np.add.at(
        matrix, (np.repeat(np.arange(size), np.diff(chain.offsets)), chain.targets), chain.probabilities
    )
    ends = np.flatnonzero(chain.end_of != NO_END)
    matrix[ends, ends] = 1

    spaces, defective = None, False
    if chain.exact is not None and (exact or size <= _MOST_STATES_TO_FACTOR):
        from oddsmith.games.chains.spectrum import eigenspaces  # FLINT is slow to import

        spaces, defective = eigenspaces(chain, budget, exact)
    with np.errstate(all="ignore"):  # whatever overflows fails the check of the residual
        if spaces is None:
            pairs = _by_lapack(matrix, budget)
        else:
            pairs = [pair for space in spaces for pair in _pairs_of(space, matrix, defective, budget)]
        usable = not defective and _rebuilds(pairs, matrix)
    pairs.sort(key=lambda pair: (-float(f"{abs(pair.value):.12g}"), -pair.value.real, -pair.value.imag))

    vectors: Eigenvectors | None = None
    if usable:
        left, right = [_entries(pair.left) for pair in pairs], [_entries(pair.right) for pair in pairs]
        vectors = {"states": chain.names, "left": left, "right": right}
    else:
        notices.append(_no_vectors(defective))
    found = {"eigenvalues": _entries([pair.value for pair in pairs]), "eigenvectors": vectors}
    return found, _exact_part(pairs, usable, exact, spaces is not None) if exact else {}


def _by_lapack(matrix: Any, budget: Budget) -> list[_Pair]:
    budget.charge(3e-9 * len(matrix) ** 3)
    try:
        values, right = np.linalg.eig(matrix)
        right = _scaled(right)
        left = np.linalg.inv(right)
    except np.linalg.LinAlgError:
        left = None
        values = np.linalg.eigvals(matrix)
    if left is None or not np.abs(left).max() <= _LARGEST_TERM:
        return [_Pair(complex(value)) for value in values]
    return [_Pair(complex(value), *vectors) for value, *vectors in zip(values, left, right.T, strict=True)]


def _pairs_of(space: "Eigenspace", matrix: Any, defective: bool, budget: Budget) -> list[_Pair]:
    bare = _Pair(space.value, exact_value=space.exact_value)
    if defective:
        return [bare] * space.multiplicity
    if space.vectors:
        return [
            _Pair(space.value, _floats(left), _floats(right), space.exact_value, left, right)
            for left, right in space.vectors
        ]
    # The singular vectors of P - λI that have the least singular values span its null spaces.
    budget.charge(1e-4 + 2e-9 * len(matrix) ** 3)
    shift = space.value if space.value.imag else space.value.real
    columns, _, rows = np.linalg.svd(matrix - shift * np.eye(len(matrix)))
    right, left = _scaled(rows[-space.multiplicity :].conj().T), columns[:, -space.multiplicity :].conj().T
    left = np.linalg.pinv(left @ right) @ left
    return [bare._replace(left=one, right=other) for one, other in zip(left, right.T, strict=True)]


def _scaled(columns: Any) -> Any:
    """So that the largest entry of each is 1; the first, where several are as large."""
    sizes = np.abs(columns)
    largest = np.argmax(sizes >= sizes.max(axis=0) * (1 - 1e-9), axis=0)
    return columns / columns[largest, np.arange(columns.shape[1])]


def _floats(vector: list[Any]) -> Any:
    return np.array(
        [np.inf if abs(x) > 10**300 else int(x.numerator) / int(x.denominator) for x in vector], float
    )


def _rebuilds(pairs: list[_Pair], matrix: Any) -> bool:
    """Whether the vectors give back the matrix, and the identity."""
    if any(pair.left is None for pair in pairs):
        return False
    left, right = np.array([pair.left for pair in pairs]), np.array([pair.right for pair in pairs]).T
    if all(pair.exact_left for pair in pairs):
        return bool(np.isfinite(left).all())
    values = np.array([pair.value for pair in pairs])
    residuals = [right * values @ left - matrix, right @ left - np.eye(len(matrix))]
    return bool(np.abs(residuals).max() <= _LARGEST_RESIDUAL)


def _entries(vector: Any) -> list[Complex]:
    # Adding 0.0 turns -0.0 into 0.0.
    return [{"re": x.real + 0.0, "im": x.imag + 0.0} for x in np.asarray(vector, complex).tolist()]


def _no_vectors(defective: bool) -> Notice:
    if defective:
        message = "The matrix is defective: it has too few eigenvectors to be decomposed, so they are null."
    else:
        message = (
            "The matrix is defective, or too nearly so for floating point, so the eigenvectors are null."
        )
    return {"code": "no_eigenvectors", "message": message}


def _exact_part(pairs: list[_Pair], usable: bool, exact: ExactValues, factored: bool) -> dict[str, Any]:
    def number(re: Any, im: Any = 0) -> dict[str, Any]:
        return {"re": exact.value(re), "im": exact.value(im)}

    def vector(entries: list[Any] | None) -> list[dict[str, Any]] | None:
        return None if entries is None else [number(entry) for entry in entries]

    if factored and any(None in pair.exact_value or (usable and pair.value.imag) for pair in pairs):
        exact.leave_out("some eigenvalues are not rational")
    left, right = [vector(pair.exact_left) for pair in pairs], [vector(pair.exact_right) for pair in pairs]
    return {
        "eigenvalues": [number(*pair.exact_value) for pair in pairs],
        "eigenvectors": {"left": left, "right": right} if usable else None,
    }
