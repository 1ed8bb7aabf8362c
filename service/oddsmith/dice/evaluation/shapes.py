"""What can be told of a tree by looking at it, without evaluating anything."""

from dataclasses import replace

from oddsmith.dice.pools.single_dice import is_limited
from oddsmith.notation.tree import (
    Apply,
    Clamp,
    Deal,
    Draw,
    Filter,
    Given,
    If,
    Keep,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Product,
    Query,
    Rational,
    Record,
    Require,
    Reroll,
    Sum,
)

# A die's rounding errors grow with the root of the number of dice. From this many, blocks of them are summed
# exactly first, which keeps the far tails of a million dice within 1e-12.
MANY_DICE = 4_000
_SMALL_POWER = 4


def written(size: Node | None) -> int:
    """A count or a number of sides if it is written as a whole number, or left out; otherwise -1."""
    if type(size) is Number and type(size.value) is int:
        return size.value
    return 1 if size is None else -1


def is_rank(value: Rational) -> bool:
    return type(value) is int and value > 0


def fair_dice_of(pool: Pool) -> tuple[int, int, int] | None:
    """The number, lowest face and sides of plain fair dice whose faces run on; None for any other pool."""
    if pool.modifiers or pool.counting or type(pool.count) is not Number:
        return None
    low: Rational
    if type(pool.sides) is Number:
        low, high = 1, pool.sides.value
    elif len(pool.faces) == 1 and not pool.weights:
        low, high, _ = pool.faces[0]
    else:
        return None
    dice = pool.count.value
    if type(dice) is int and type(low) is int and type(high) is int and dice >= 0 and low <= high:
        return dice, low, high - low + 1
    return None


def one_die_of(pool: Pool) -> Pool:
    return replace(pool, count=Number(pool.position, 1))


def adds_independent_dice(pool: Pool) -> bool:
    """Whether a pool's total is a sum of independent dice, as it is unless a modifier looks at several."""
    return not pool.modifiers or not (pool.has_keeps or any(map(is_limited, pool.modifiers)))


def sole_product(node: Apply) -> Product | None:
    """A function's only random argument, if that is a product of several rolls.

    Its pairs can go through the function as they are formed, so that the product is never held.
    """
    rolled, *others = [argument for argument in node.arguments if argument.is_random] or [node]
    if others or type(rolled) is not Product:
        return None
    return rolled if sum([factor.is_random for factor in rolled.children()]) > 1 else None


def fields_of(node: Node) -> tuple[str, ...] | None:
    """The fields of a record, or None for a number."""
    while True:
        match node:
            case Record(fields=fields):
                return tuple(fields)
            case Pool(records=records) | Draw(records=records) if records is not None:
                return tuple(records)
            case Pool(members=[inner, *_]) | Merge(parts=[inner, *_]) | Lookup(arms=[inner, *_]):
                node = inner
            case Let(body=inner) | Deal(body=inner) | Require(body=inner) | Given(run=inner) | If(then=inner):
                node = inner
            case _:
                return None


def has_rolled_parts(node: Node) -> bool:
    """Whether a node merges a pool that has a name, and so has been rolled already."""
    return isinstance(node, Merge) and any(
        isinstance(part, Name) or has_rolled_parts(part) for part in node.parts
    )


def is_written_out(node: Node) -> bool:
    """Whether a pool is the same dice or cards in every binding."""
    if isinstance(node, Pool):
        return not node.reads and written(node.count) >= 0 and written(node.sides) >= 1
    return isinstance(node, Draw) and not node.reads and written(node.count) >= 0


def dependent_terms(node: Node) -> int:
    """The most terms in any of a node's sums that both roll dice and use names."""
    if not node.is_random or not node.reads:
        return 0
    own = sum(term.is_random and bool(term.reads) for _, term in node.terms) if isinstance(node, Sum) else 0
    return max([own, *map(dependent_terms, node.children())])


def is_harmless(node: Node) -> bool:
    """Whether a node surely has no fault and no endless run of dice, so that it may be rolled needlessly."""
    match node:
        case Pool():
            is_sure = (
                is_written_out(node)
                and not node.weights
                and all(
                    isinstance(each, Keep | Filter | Clamp) or (isinstance(each, Reroll) and each.once)
                    for each in node.modifiers
                )
            )
        case Product(factors=factors):
            is_sure = all(
                sign == "*" or (isinstance(by, Number) and by.value != 0) for sign, _, by in factors
            )
        case Apply(function=function, arguments=arguments):
            is_sure = function != "^" or 0 <= written(arguments[-1]) <= _SMALL_POWER
        case Lookup(otherwise=otherwise):
            is_sure = otherwise is not None
        case Query(function=function, arguments=arguments):
            is_sure = function != "straight" and all(isinstance(each, Number) for each in arguments)
        case _:
            is_sure = isinstance(node, Number | Name | Sum | Logic | If | Let | Record)
    return is_sure and all(map(is_harmless, node.children()))
