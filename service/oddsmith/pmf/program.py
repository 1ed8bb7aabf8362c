"""Terms as a program for the C core's machine, which knows only whole numbers of up to 2^52.

A fraction is carried as a numerator and a denominator, so that `floor(x * 1.5)` stays in the machine. Where
the machine cannot tell, `terms.values_of` gives the value, or the fault.
"""

from collections.abc import Collection, Iterable, Sequence
from math import ceil, floor, lcm
from typing import TypeAlias

from oddsmith.budget import Budget
from oddsmith.core import rows as kernels
from oddsmith.core.native import Integers
from oddsmith.core.rows import LARGEST_KNOWN, OPERATIONS, UNKNOWN
from oddsmith.operators import BINARY, UNARY, Rational
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import Ranges, Term, in_order, values_of

# The instructions that give a numerator, and a positive denominator unless that is 1. A fault always shows in
# the numerator, so that alone tells whether the ratio is 0.
_Ratio: TypeAlias = tuple[int, int | None]

_CODES = OPERATIONS | {sign: OPERATIONS[each.instruction] for sign, each in BINARY.items()}
_INPUT, _CONSTANT, _OUTPUT = _CODES["input"], _CODES["constant"], _CODES["output"]
_WHOLE_FROM_WHOLE = BINARY.keys() - {"/"}
_SMALL_DENOMINATOR = 2**32
_BYTES_PER_WORD = 170  # the machine's block of values, and the list


class Program:
    """Gives the outputs from the inputs. Output j comes multiplied by `scales[j]`, which makes it whole.

    Without `may_scale`, an output that is not whole is unknown to the machine. The outputs at the places in
    `fractions` take two columns each instead: a numerator, and then its denominator, in lowest terms.

    With `common_multiple`, a division by a number that varies is unknown unless that number divides this one.
    Every denominator is then a constant, so a sum of such quotients can be taken one addend at a time.
    """

    __slots__ = ("code", "inputs", "outputs", "scales")

    def __init__(
        self,
        outputs: Sequence[Term],
        inputs: Sequence[Term],
        may_scale: bool = True,
        fractions: Collection[int] = (),
        common_multiple: int = 0,
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.code, self.scales = _Assembler(inputs, common_multiple).assemble(outputs, may_scale, fractions)

    def pay(self, rows: int, budget: Budget, memory: float = 0) -> None:
        """Charges for running the program on so many rows."""
        words = len(self.code)
        budget.charge(8e-6 + 3e-7 * words + rows * (1e-9 + 1e-10 * words), memory + _BYTES_PER_WORD * words)

    def values(self, columns: Sequence[RationalArray], size: int, budget: Budget) -> list[RationalArray]:
        """The outputs for each row of the input columns: by the machine if it can, and otherwise in NumPy."""
        if (whole := known_to_machine(columns)) is not None:
            self.pay(size, budget, 16 * size * len(self.outputs))
            results = kernels.run_program(self.code, len(self.outputs), whole, size)
            if (least := int(results.min(initial=0))) != UNKNOWN:
                return self.columns(results, max(int(results.max(initial=0)), -least))
        return values_of(self.outputs, dict(zip(self.inputs, columns, strict=True)), size, budget)

    def columns(self, results: Integers, largest: int) -> list[RationalArray]:
        """The machine's results, with their scales taken off.

        None of them is larger in size than `largest`.
        """
        columns = []
        for at, scale in enumerate(self.scales[: len(results)]):
            columns.append(
                RationalArray(results[at], None, largest)
                if scale == 1
                else RationalArray.from_fractions(results[at], scale, max(largest, scale))
            )
        return columns


def known_to_machine(columns: Iterable[RationalArray]) -> list[Integers] | None:
    """The columns as machine integers; None if any has a fraction, or a number that is too large."""
    whole = []
    for column in columns:
        if column.denominators is not None or column.bound > LARGEST_KNOWN:
            return None
        whole.append(column.numerators)
    return whole


class _Assembler:
    """Turns terms into instructions. An instruction, and so its value, is known by its number."""

    __slots__ = ("code", "common_multiple", "ratios")

    def __init__(self, inputs: Sequence[Term], common_multiple: int) -> None:
        self.common_multiple = common_multiple
        self.code: list[int] = []
        self.ratios: dict[Term, _Ratio] = {}
        for at, term in enumerate(inputs):
            self.ratios[term] = at, None
            self.code += _INPUT, at, 0, 0

    def assemble(
        self, outputs: Sequence[Term], may_scale: bool, fractions: Collection[int]
    ) -> tuple[list[int], list[int]]:
        """The code, and the scale of each output."""
        ratios, code = self.ratios, self.code
        for term in in_order(outputs, ratios):
            operator = term.operator
            if operator in _WHOLE_FROM_WHOLE and len(term.operands) == 2:
                left, right = term.operands
                (a, under), (b, other_under) = ratios[left], ratios[right]
                if under is other_under is None:
                    ratios[term] = len(code) >> 2, None
                    code += _CODES[operator], a, b, 0
                    continue
            elif operator == "constant" and type(term.detail) is int and abs(term.detail) <= LARGEST_KNOWN:
                ratios[term] = len(code) >> 2, None
                code += _CONSTANT, term.detail, 0, 0
                continue
            ratios[term] = self.of_any_term(term, [*map(ratios.__getitem__, term.operands)])
        ends: list[int] = []
        scales = []
        for at, term in enumerate(outputs):
            top, under = ratios[term]
            scale = 1
            if at in fractions:
                numerator, top = self.lowest_terms(top, under)
                ends += _OUTPUT, numerator, len(ends) >> 2, 0
            elif under is not None:
                if may_scale and (number := self.number(under)):
                    scale = number
                else:
                    top = self.write("divide", top, under)
            ends += _OUTPUT, top, len(ends) >> 2, 0
            scales.append(scale)
        return code + ends, scales

    def write(self, operation: str, a: int = 0, b: int = 0, c: int = 0) -> int:
        """Adds an instruction, and returns its number."""
        self.code += _CODES[operation], a, b, c
        return (len(self.code) >> 2) - 1

    def constant(self, value: int) -> int:
        return self.write("constant", value) if abs(value) <= LARGEST_KNOWN else self.write("fault")

    def number(self, at: int) -> int | None:
        """The value of an instruction that is a constant."""
        return self.code[4 * at + 1] if self.code[4 * at] == _CONSTANT else None

    def are_equal(self, a: int | None, b: int | None) -> bool:
        """Whether two denominators are sure to be."""
        if a is None or b is None or a == b:
            return a == b
        return self.number(a) is not None and self.number(a) == self.number(b)

    def times(self, a: int, b: int | None) -> int:
        """The product of two values, where None stands for 1. Constants are multiplied here and now."""
        if b is None:
            return a
        x, y = self.number(a), self.number(b)
        if x == 1:
            return b
        return self.write("*", a, b) if x is None or y is None else self.constant(x * y)

    def product(self, a: int | None, b: int | None) -> int | None:
        return b if a is None else self.times(a, b)

    def raised(self, base: int, power: int) -> int:
        x, y = self.number(base), self.number(power)
        if x is None or y is None or not 0 <= y < 64:
            return self.write("^", base, power)
        return self.constant(x**y)

    def share_denominator(self, left: _Ratio, right: _Ratio) -> tuple[_Ratio, _Ratio]:
        """Two ratios over their least common denominator, if that is a small constant; else as they are."""
        b = 1 if left[1] is None else self.number(left[1])
        d = 1 if right[1] is None else self.number(right[1])
        if not b or not d or b == d or (common := lcm(b, d)) > _SMALL_DENOMINATOR:
            return left, right
        under = self.constant(common)
        a = left[0] if common == b else self.times(left[0], self.constant(common // b))
        c = right[0] if common == d else self.times(right[0], self.constant(common // d))
        return (a, under), (c, under)

    def negate(self, a: int) -> int:
        return self.write("-", self.constant(0), a)

    def size_of(self, a: int) -> int:
        return self.write("max", a, self.negate(a))

    def whole(self, ratio: _Ratio) -> int:
        """A ratio as one value, which is unknown unless it is whole."""
        return ratio[0] if ratio[1] is None else self.write("divide", ratio[0], ratio[1])

    def lowest_terms(self, top: int, under: int | None) -> tuple[int, int]:
        if under is None:
            return top, self.constant(1)
        common = self.write("gcd", top, under)
        return self.write("divide", top, common), self.write("divide", under, common)

    def of_fractions(self, operator: str, left: _Ratio, right: _Ratio) -> _Ratio:
        """A binary operator on two ratios, as operators.py declares it."""
        (a, b), (c, d) = left, right
        if operator == "*":
            return self.times(a, c), self.product(b, d)
        if operator == "^":
            power = self.whole(right)
            return self.write("^", a, power), None if b is None else self.raised(b, power)
        if operator == "/":
            if (self.number(c) or 0) > 0:
                return self.times(a, d), self.times(c, b)
            if self.common_multiple:
                common = self.constant(self.common_multiple)
                return self.times(self.times(a, d), self.write("divide", common, c)), self.times(common, b)
            size = self.size_of(c)
            sign = self.write("divide", c, size)  # unknown for 0
            return self.times(self.times(a, d), sign), self.times(size, b)
        (a, b), (c, d) = self.share_denominator(left, right)
        if not self.are_equal(b, d):
            a, c, b = self.times(a, d), self.times(c, b), self.product(b, d)
        return self.write(operator, a, c), None if BINARY[operator].on_fractions == "whole" else b

    def of_any_term(self, term: Term, operands: list[_Ratio]) -> _Ratio:
        operator = term.operator
        if operator == "if":
            return self.select(operands[0][0], operands[1], operands[2])
        if operator == "constant":
            return self.ratio_of(term.detail)
        if operator in ("call", "column"):  # the latter is no input
            return self.write("fault"), None
        top, _ = operands[0]
        if operator == "pick":
            return self.pick(top, operands[1:])
        if len(operands) == 2:
            return self.of_fractions(operator, operands[0], operands[1])
        if operator == "place":
            return self.place(self.whole(operands[0]), term.detail), None
        if operator == "check":
            return self.write("-", top, top), None
        result: _Ratio = UNARY[operator].formula(self.apply, operands[0])
        return result

    def ratio_of(self, value: Rational) -> _Ratio:
        top, under = value.numerator, value.denominator
        return self.constant(top), None if under == 1 else self.constant(under)

    def apply(self, operator: str, *operands: _Ratio | Rational) -> _Ratio:
        left, right = (each if isinstance(each, tuple) else self.ratio_of(each) for each in operands)
        return self.of_fractions(operator, left, right)

    def select(self, condition: int, then: _Ratio, otherwise: _Ratio) -> _Ratio:
        (a, b), (c, d) = (
            (then, otherwise) if then[1] == otherwise[1] else self.share_denominator(then, otherwise)
        )
        if b == d or self.are_equal(b, d):
            return self.write("select", condition, a, c), b
        one = self.constant(1)
        under = self.write("select", condition, one if b is None else b, one if d is None else d)
        return self.write("select", condition, a, c), under

    def pick(self, index: int, arms: list[_Ratio]) -> _Ratio:
        """The arm at an index. Constant arms share one look-up."""
        entries = {
            at: value
            for at, (top, under) in enumerate(arms)
            if under is None and (value := self.number(top)) is not None
        }
        result: _Ratio = self.look_up(index, [(at, at, value) for at, value in entries.items()], None), None
        for at, arm in enumerate(arms):
            if at not in entries:
                result = self.select(self.write("==", index, self.constant(at)), arm, result)
        return result

    def place(self, key: int, ranges: Ranges) -> int:
        """The index of the range that holds a whole key."""
        entries = [
            (max(ceil(low), -LARGEST_KNOWN), min(floor(high), LARGEST_KNOWN), at)
            for at, (low, high) in enumerate(ranges.ends)
        ]
        default = None if ranges.fault else self.constant(len(entries))
        return self.look_up(key, sorted(entry for entry in entries if entry[0] <= entry[1]), default)

    def look_up(self, key: int, entries: list[tuple[int, int, int]], default: int | None) -> int:
        """The value of the entry (low, high, value) that holds a key."""
        result = self.write("lookup", key, len(entries), self.write("fault") if default is None else default)
        for entry in entries:
            self.write("entry", *entry)
        return result
