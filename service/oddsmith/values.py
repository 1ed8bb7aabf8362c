"""Values as people type them.

Each reader takes a value, from JSON, a URL or Python, and the name of its parameter. It returns the exact
value, or raises InvalidParameter under that name: `read_number("2,5", "p")` is `Fraction(5, 2)`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import TypeAlias, TypeVar

from oddsmith.errors import InvalidParameter, quoted, suggestion

T = TypeVar("T")

# What the library accepts for a number. A float stands for its shortest decimal: 0.4 is 2/5.
NumberLike: TypeAlias = int | float | str | Decimal | Fraction

# Bounds on what is converted at all: 1e999999999 would otherwise take minutes.
_LONGEST_NUMBER = 1_000
_LARGEST_EXPONENT = 1_000
_LARGEST_INTEGER = 10**_LARGEST_EXPONENT
_MOST_PERCENTILES = 1_000

_TYPOGRAPHY = str.maketrans("−–⁄\u00a0\u202f\u2009", "--/   ")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]*)?")
_UNDERSCORE = re.compile(r"(?<=[0-9])_(?=[0-9])")
# A space may stand for the exponent's plus, which is how `1e+4` arrives in a query string.
_DECIMAL = re.compile(r"([+-]?)(?=[.,]?[0-9])([0-9]*)(?:[.,]([0-9]*))?(?:[eE]([-+ ]?[0-9]+))?")
_POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.000")
_POINTS_FOR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?")
CURRENCY = r"(?:(?:US|CA?|AU?|NZ|HK|R)?\$|[€£¥₹₩₽₺₴₪₱₫฿₿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|kr|zł)"
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9}
_MONEY = re.compile(
    rf"(?P<sign>[+-]?)(?P<before>{CURRENCY})? ?(?P<inner_sign>[+-]?)(?P<digits>[0-9.,][0-9.,_' ]*+)"
    rf"(?P<multiple>{'|'.join(filter(None, _MULTIPLES))})? ?(?P<after>{CURRENCY})?",
    re.IGNORECASE,
)
_SPACED_NUMBERS = re.compile(r"-?[0-9.]+%?(?: +-?[0-9.]+%?)+")
_MISSPELT_RANGE = re.compile(r"(-?[0-9.]+%?)(?: *[-–…] *| +to +)(\S.*)")
_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True}
_BOOLEANS |= {"false": False, "0": False, "no": False, "off": False}


def read_number(value: object, name: str) -> Fraction:
    """Any rational: `2.5`, `2,5`, `5/2`, `250%`, `1e4`, `10,000`."""
    return _read_rational(value, name, "a number such as 30, 2.5 or 5/2", thousands=True)


def read_probability(value: object, name: str) -> Fraction:
    """A number from 0 to 1: `0.4`, `.4`, `0,4`, `2/5`, `40%`, `4e-1`."""
    probability = read_share(value, name)
    if not 0 <= probability.numerator <= probability.denominator:
        hint = " For a percentage, add the % sign (%25 in a URL)." if 1 < probability <= 100 else ""
        raise InvalidParameter(
            f"{name} must be a probability from 0 to 1, not {quoted(value)}.{hint}", name
        ).with_aside(" (%25 in a URL)")
    return probability


def read_share(value: object, name: str) -> Fraction:
    """What is written as a probability is, whatever its size. A comma is always a decimal one."""
    return _read_rational(value, name, "a probability such as 0.4, 2/5 or 40%", thousands=False)


def read_money(value: object, name: str) -> Fraction:
    """Any number, or one with a currency or a multiple: `$15,000`, `-$30`, `600 €`, `15k`, `1.5M USD`."""
    amount = _marked_amount(value, name)
    return read_number(value, name) if amount is None else amount


def read_purse(value: object, name: str) -> int | Fraction:
    """Money, as an int where it is whole. It is then read as one too, which `1.000` is too unclear for."""
    amount = _marked_amount(value, name)
    if amount is not None:
        return amount.numerator if amount.denominator == 1 else amount
    amount = read_number(value, name)
    return read_integer(value, name) if amount.denominator == 1 else amount


def read_whole_purse(value: object, name: str, least: int | None = None, most: int | None = None) -> int:
    """Money that must be whole, from `least` to `most`: `$1,000`, `15k`, `250`."""
    if type(value) is not int and (amount := _marked_amount(value, name)) is not None:
        value = amount
    return read_integer(value, name, least, most)


def read_integer(value: object, name: str, least: int | None = None, most: int | None = None) -> int:
    """A whole number: `10000`, `10,000`, `10_000`, `1e4`, `10000.0`."""
    if type(value) is int and abs(value) <= _LARGEST_INTEGER:
        integer = value
    elif isinstance(value, str) and len(value) < 20 and value.isascii() and value.isdigit():
        integer = int(value)
    else:
        integer = _read_spelled_integer(value, name)
    if least is not None and integer < least:
        raise InvalidParameter(f"{name} must be at least {least:,}, not {quoted(value)}.", name)
    if most is not None and integer > most:
        raise InvalidParameter(f"{name} must be at most {most:,}, not {quoted(value)}.", name)
    return integer


def read_boolean(value: object, name: str) -> bool:
    """`true`/`false`, `1`/`0`, `yes`/`no` or `on`/`off`, in any case."""
    if isinstance(value, int) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and (word := value.strip().lower()) in _BOOLEANS:
        return _BOOLEANS[word]
    raise InvalidParameter(f"{name} must be true or false, not {quoted(value)}.", name)


def read_choice(value: object, name: str, choices: Sequence[str]) -> str:
    """One of a few words, in any case, with `-` and `_` alike."""
    if isinstance(value, str):
        word = value.strip().lower().replace("-", "_")
        for choice in choices:
            if word == choice.replace("-", "_"):
                return choice
    hint = suggestion(value, choices) if isinstance(value, str) else ""
    raise InvalidParameter(f"{name} must be one of {', '.join(choices)}; not {quoted(value)}.{hint}", name)


def read_expression(value: object, name: str) -> str:
    """The text of an expression, which is parsed later. A bare number is an expression too."""
    if isinstance(value, str):
        return value
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return str(read_number(value, name))
    raise InvalidParameter(f'{name} must be an expression such as "3d6", not {quoted(value)}.', name)


def read_list(value: object, name: str, read_item: Callable[[object, str], T]) -> list[T]:
    """A list, comma-separated text, or a single item."""
    items: Iterable[object]
    if isinstance(value, str):
        items = value.split(",") if value.strip() else []
    elif isinstance(value, Iterable) and not isinstance(value, dict | bytes):
        items = value
    else:
        items = [value]
    try:
        return [read_item(item, name) for item in items]
    except InvalidParameter:
        if isinstance(value, str):
            refuse_missing_commas(value, name)
        raise


def refuse_missing_commas(text: str, name: str) -> None:
    """Refuses `7 11`, where a list is written with commas. `10 000` is one number, and passes."""
    text = text.strip()
    if len(text) < 60 and _SPACED_NUMBERS.fullmatch(text) and not _GROUPED.fullmatch(text):
        spelling = ", ".join(text.split())
        raise InvalidParameter(f"{name} is {quoted(text)}. Put commas between its values: {spelling}.", name)


def refuse_misspelt_range(text: str, name: str) -> None:
    """Refuses `10-25` and `1 to cash`, where a range is written with two dots."""
    if len(text) < 60 and (found := _MISSPELT_RANGE.fullmatch(text.strip())):
        spelling = f"{found[1]}..{found[2]}"
        raise InvalidParameter(f"{name} is {quoted(text.strip())}. For a range, write {spelling}.", name)


def read_percentiles(value: object, name: str) -> list[Fraction]:
    """Percentages from 0 to 100, without repeats: `5,50,99.9`, with or without % signs."""
    items = read_list(value, name, lambda item, _: item)
    if len(items) > _MOST_PERCENTILES:
        raise InvalidParameter(f"{name} may list {_MOST_PERCENTILES:,} values at most.", name)
    return list(dict.fromkeys(_read_percentile(item, name) for item in items))


def percentile_label(percent: Fraction) -> str:
    """A percentile's key in an answer: "5", "99.9", or "100/3" where no decimal is exact."""
    places = percent.denominator.bit_length()
    scaled = percent * 10**places
    if scaled.denominator != 1:
        return str(percent)
    digits = str(Decimal(scaled.numerator)).rjust(places + 1, "0")  # an int prints only 4,300 digits
    return f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def _marked_amount(value: object, name: str) -> Fraction | None:
    """An amount that has a currency or a multiple; None for anything else."""
    if not isinstance(value, str) or len(value) > _LONGEST_NUMBER:
        return None
    money = _MONEY.fullmatch(value.translate(_TYPOGRAPHY).strip())
    if not money or not (money["before"] or money["multiple"] or money["after"]):
        return None
    digits = money["digits"].strip()
    if _POINTS_FOR_THOUSANDS.fullmatch(digits):
        if digits.count(".") > 1 or "," in digits:
            digits = digits.replace(".", "").replace(",", ".")
        elif not money["multiple"]:
            readings = f"{digits.replace('.', '')}, or {digits} without the currency"
            raise InvalidParameter(f"{name} is {quoted(value)}, which is unclear. Write {readings}.", name)
    elif "." not in digits and _GROUPED.fullmatch(digits.partition(",")[0]):  # 1 500,50
        digits = digits.replace(",", ".")
    amount = _read_decimal(digits, name, thousands=True)
    if amount is None or (money["sign"] and money["inner_sign"]):
        raise _not_a("an amount such as 15000, $15,000, 600 € or 15k", value, name)
    amount *= _MULTIPLES[(money["multiple"] or "").lower()]
    return -amount if "-" in (money["sign"], money["inner_sign"]) else amount


def _read_percentile(value: object, name: str) -> Fraction:
    bare = value.strip().removesuffix("%") if isinstance(value, str) else value
    percent = _read_rational(bare, name, "a list of percentages such as 5,50,95", thousands=False)
    if not 0 <= percent <= 100:
        raise InvalidParameter(f"{name} must each be from 0 to 100, not {quoted(value)}.", name)
    return percent


def _read_spelled_integer(value: object, name: str) -> int:
    wanted = "a whole number such as 10000"
    if isinstance(value, str):
        text = value.strip()
        if _POINT_OR_THOUSANDS.fullmatch(text):
            readings = f"{text[:-4]} or {text.replace('.', '')}"
            raise InvalidParameter(
                f"{name} is {quoted(value)}, which could mean {readings}: write one.", name
            )
        if "%" in text or ("," in text and not _GROUPED.fullmatch(text.translate(_TYPOGRAPHY))):
            raise _not_a(wanted, value, name)
    number = _read_rational(value, name, wanted, thousands=True)
    if number.denominator != 1:
        raise _not_a(wanted, value, name)
    return number.numerator


def _read_rational(value: object, name: str, wanted: str, thousands: bool) -> Fraction:
    if isinstance(value, bool):
        raise _not_a(wanted, value, name)
    if isinstance(value, (int, Fraction, Rational)):  # the first two spare a slow abstract check
        numerator, denominator = int(value.numerator), int(value.denominator)
        if max(abs(numerator), denominator) > _LARGEST_INTEGER**2:
            raise _too_long(name)
        return value if isinstance(value, Fraction) else Fraction(numerator, denominator)
    if not isinstance(value, str | Real | Decimal):
        raise _not_a(wanted, value, name)
    text = str(value)
    if len(text) > _LONGEST_NUMBER:
        raise _too_long(name)
    text = text.translate(_TYPOGRAPHY).strip()
    above, slash, below = text.removesuffix("%").partition("/")
    number = _read_decimal(above.strip(), name, thousands or bool(slash))
    if slash and number is not None:
        divisor = _read_decimal(below.strip(), name, thousands=True)
        number = number / divisor if divisor else None
    if number is None:
        raise _not_a(wanted, value, name)
    return number / 100 if text.endswith("%") else number


def _read_decimal(text: str, name: str, thousands: bool) -> Fraction | None:
    if "_" in text:
        text = _UNDERSCORE.sub("", text)
    if thousands and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    match = _DECIMAL.fullmatch(text)
    if not match:
        return None
    sign, whole, places, exponent = match.groups("")
    power = int(exponent or 0)
    if abs(power) > _LARGEST_EXPONENT:
        raise _too_long(name)
    digits, power = int(sign + whole + places), power - len(places)
    return Fraction(digits * 10**power) if power >= 0 else Fraction(digits, 10**-power)


def _not_a(wanted: str, value: object, name: str) -> InvalidParameter:
    return InvalidParameter(f"{name} must be {wanted}, not {quoted(value)}.", name)


def _too_long(name: str) -> InvalidParameter:
    return InvalidParameter(
        f"{name} may have {_LONGEST_NUMBER:,} digits, and an exponent of ±{_LARGEST_EXPONENT:,}, at most.",
        name,
    )
