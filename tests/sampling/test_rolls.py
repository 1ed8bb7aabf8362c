"""Single rolls: their dice give their result, and their text is safe to post."""

import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import oddsmith
from brute_force import Maker
from oddsmith import AmbiguousExpression, Budget, InvalidExpression, InvalidParameter, Limits, TooExpensive
from oddsmith.core.native import PATHS
from oddsmith.core.sampling import DROPPED, Generator, count_values, keep_dice


def rolls(expr, count=60, **options):
    return oddsmith.roll(expr, count=count, seed=7, **options)["rolls"]


def kept(roll, term=None):
    return [die["value"] for die in roll["dice"] if die["kept"] and term in (None, die["term"])]


@pytest.mark.parametrize("seed", range(3))
def test_the_kept_dice_of_random_pools_give_the_result(seed):
    source, checked = random.Random(seed), 0
    for _ in range(60):
        maker, terms = Maker(source, 3), []
        for _ in range(source.randint(1, 3)):
            sides, (counting, score) = source.randint(2, 6), maker.counting()
            text = f"({source.randint(0, 4)}d{sides}{maker.modifiers()[0]}{counting})"
            terms.append((source.choice([1, -1]), text, score, range(1, sides + 1)))
        try:
            found = rolls("5" + "".join("-+"[sign > 0] + text for sign, text, _, _ in terms), 8, depth=3)
        except InvalidExpression:
            continue
        for roll in found:
            assert len(roll["terms"]) == len(terms)
            worths = [
                sign * score(face, faces)
                for term, (sign, _, score, faces) in enumerate(terms)
                for face in kept(roll, term)
            ]
            assert roll["result"] == 5 + sum(worths), roll
            assert roll["text"].count("~~") == 2 * sum(not die["kept"] for die in roll["dice"])
            checked += 1
    assert checked > 300


def attack(roll):
    (natural,) = kept(roll, 0)
    assert roll["terms"] == ["2d20kh1"] + (["4d6"] if natural == 20 else ["2d6"] if natural > 14 else [])
    return sum(kept(roll, 1)) + 4 * (natural > 14)


@pytest.mark.parametrize(
    ("expr", "dialect", "result_of"),
    [
        ("let r = 2d20kh1; if(r == 20, 4d6+4, if(r > 14, 2d6+4, 0))", None, attack),
        ("{2d6, d12, 7}kh1", None, lambda roll: sum(kept(roll))),
        ("pool(3, 4d6dl1)dl1", None, lambda roll: sum(kept(roll))),
        ("pool(3, 2d4)min5", None, lambda roll: sum(kept(roll))),
        ("merge(2d8, 3d6!)kh2", None, lambda roll: sum(kept(roll))),
        ("4d4r1!k3", "roll20", lambda roll: sum(kept(roll))),
        ("4d6rol1+1", "avrae", lambda roll: sum(kept(roll)) + 1),
        ("4d6x2>4kh3", "foundry", lambda roll: sum(kept(roll))),
        ("(d3)d6 / 4", None, lambda roll: sum(kept(roll, 1)) / 4 * (len(kept(roll, 1)) == kept(roll, 0)[0])),
        (
            "let p = 3d6; p given p > 13",
            None,
            lambda roll: max(sum(kept(roll)), 14) * (len(roll["dice"]) == 3),
        ),
        ("let a, b = draw(3, 2, d5); a - b", None, lambda roll: 15 - 2 * sum(kept(roll, 1))),
        ('count(draw(7, d{"land":24, "spell":36}), "land")', None, lambda roll: kept(roll).count("land")),
        ('d{"hit":2, "miss"}', None, lambda roll: kept(roll)[0]),
        (
            "3d{(a: 1):2, (b: 2), ()}",
            None,
            lambda roll: {k: sum(each[k] for each in kept(roll)) for k in "ab"},
        ),
        (
            'let h = draw(3, d{(rank: 1..5, suit: "♥"), (rank: 1..5, suit: "♠")}); count(h.suit, "♥")',
            None,
            lambda roll: [card["suit"] for card in kept(roll)].count("♥"),
        ),
        ("sum(x * x for x in 4d6kh2)", None, lambda roll: sum(face * face for face in kept(roll))),
        (
            "sum(c.a * c.b for c in draw(2, d{(a: 1..3, b: 1..2)}))",
            None,
            lambda roll: sum(card["a"] * card["b"] for card in kept(roll)),
        ),
        ('count({"a", "b", "a"}, "a")', None, lambda roll: kept(roll).count("a")),
        ("let r = d2 - 1; (r)d{5:r} + draw(r, d{3:r})", None, lambda roll: sum(kept(roll)[1:])),
        ("10 * flip(1/3)", None, lambda roll: 10 * kept(roll)[0]),
        ("d2 * 10^400 / 3", None, lambda roll: round(Fraction(kept(roll)[0] * 10**400, 3))),
        ("2d(10^30) + 1", None, lambda roll: sum(kept(roll)) + 1),
    ],
)
def test_the_dice_of_programs_give_the_result(expr, dialect, result_of):
    for roll in rolls(expr, dialect=dialect):
        assert roll["result"] == result_of(roll), roll


def worth(roll):
    return sum(die.get("score", die["value"]) for die in roll["dice"] if die["kept"])


def faces(die):
    return die.get("faces", [die["value"]])


WORDS = {
    None: ["!", "!!", "!p", "xo", "rr1", "ro2", "kh2", "dl1", "min2", "max3", "kf>1"],
    "roll20": ["!", "!!", "!p", "r1", "ro2", "k2", "d1"],
    "foundry": ["x", "xo", "r1", "rr1", "kh2", "min2", "max3", "even", "odd", "cs>2", "cf<2", "df1", "sf<3"],
    "avrae": ["e4", "rol1", "roh2", "ral1", "ra4", "rr1", "kh2", "pl1", "mi2", "ma3"],
}


@pytest.mark.parametrize("dialect", WORDS)
def test_each_dialect_shows_the_faces_that_were_rolled_and_they_give_the_result(dialect):
    source, checked = random.Random(1), 0
    for _ in range(150):
        expr = f"{source.randint(0, 4)}d4{''.join(source.choices(WORDS[dialect], k=source.randint(1, 3)))}"
        try:
            found = rolls(expr, 5, dialect=dialect, depth=4)
        except (InvalidExpression, AmbiguousExpression):
            continue
        for roll in found:
            assert roll["result"] == worth(roll), roll
            assert len(roll["terms"]) == 1, roll
            assert {face for die in roll["dice"] for face in faces(die)} <= {1, 2, 3, 4}, roll
            assert dialect is None or roll["text"].startswith(f"{expr}: [")
            checked += 1
    assert checked > 400


@pytest.mark.parametrize(
    ("expr", "dialect", "text"),
    [
        ("5d4!!kh2", None, "5d4!!kh2: [~~2~~, 3, (4!, 4!, 3)=11, ~~1~~, ~~2~~] → **14**"),
        ("3d4!p", None, "3d4!p: [2, 3, 4!, (2)=1] → **10**"),
        ("4d6min3", None, "4d6min3: [3, 5, 6, (1)=3] → **17**"),
        ("pool(3, 2d4)min5", None, "pool(3, 2d4)min5: [(2, 3)=5, ((2, 2)=4)=5, (4, 2)=6] → **16**"),
        ("{3, d6}kh1", None, "{3, 1d6}kh1: [3, ~~3~~] → **3**"),
        ("/r 3d6even # @here", "foundry", "3d6even: [3, 5, 6] → **1**"),
        ("4d6min2r1", "foundry", "4d6min2r1: [3, 5, 6, ~~1~~, 3] → **17**"),
        ("4d6rol1", "avrae", "4d6rol1: [3, 5, 6, ~~1~~, 3] → **17**"),
        ("/r d6**2 at <b>@all", "roll20", "d6^2 at \\<b>@\u200ball: [3] → **9**"),
        ("(hits: d6 - 3, more: 1)", None, "(hits: 1d6-3, more: 1): [3] → **(hits: 0, more: 1)**"),
    ],
)
def test_text_shows_each_face(expr, dialect, text):
    assert oddsmith.roll(expr, dialect=dialect, seed=3)["rolls"][0]["text"] == text


def test_a_die_that_a_dialect_rolls_again_is_marked_so():
    for roll in rolls("4d6rol1", dialect="avrae"):
        (again,) = [die for die in roll["dice"] if die["rerolled"]]
        assert (again["value"], again["kept"]) == (min(die["value"] for die in roll["dice"][:4]), False)


def test_dice_that_are_scored_are_fair():
    dice = rolls("6000d6even", 1, dialect="foundry")[0]["dice"]
    assert all(die["score"] == 1 - die["value"] % 2 for die in dice)
    assert np.bincount([die["value"] for die in dice]).tolist() == pytest.approx([0] + [1000] * 6, rel=0.12)


def test_marks_say_what_happened_to_each_die():
    for roll in rolls("4d4rr1!kh3", 200):
        dice = roll["dice"]
        standing = [die for die in dice if not die["rerolled"]]
        assert all(die["value"] == 1 and not die["kept"] for die in dice if die["rerolled"])
        assert all(die["exploded"] == (die["value"] == 4) for die in dice)
        assert len(standing) == 4 + sum(die["exploded"] for die in dice)
        assert sorted(kept(roll)) == sorted(die["value"] for die in standing)[-3:]


def test_a_seed_gives_the_same_rolls_whatever_the_count():
    assert rolls("3d6!", 5) == rolls("3d6!", 9)[:5]
    drawn = oddsmith.roll("10d100")
    assert oddsmith.roll("10d100", seed=drawn["seed"]) == drawn
    assert oddsmith.roll("10d100")["seed"] != drawn["seed"]


def test_luck_comes_from_the_exact_distribution():
    for roll in rolls("2d20kh1 / 3", include="luck"):
        best = max(die["value"] for die in roll["dice"])
        wanted = {"at_least": 1 - Fraction(best - 1, 20) ** 2, "at_most": Fraction(best, 20) ** 2}
        assert roll["luck"] == pytest.approx(wanted, rel=1e-12)


def test_text_is_one_short_line_in_which_a_label_is_only_text():
    (roll,) = rolls('d{"@everyone **`x`** <@1> [a](b)\u2028c"}', 1)
    assert roll["text"].endswith("→ **@\u200beveryone \\*\\*\\`x\\`\\*\\* \\<@\u200b1> \\[a\\](b) c**")
    (roll,) = rolls('d{"https://a.b www.c.d :x: &lt; D&D 1:2"}', 1)
    assert roll["text"].endswith("→ **https\\://a.b www\\.c.d \\:x: \\&lt; D&D 1:2**")
    for count in range(2000, 2008):
        (roll,) = rolls(f"{count}d6kh1 * 2 * 3", 1)
        assert len(roll["text"]) <= 2000
        assert roll["text"].endswith("… → **36**")
        assert roll["text"].count("~~") % 2 == 0
        assert roll["text"].count("*") == 4


@pytest.mark.parametrize(
    ("expr", "options", "error", "mention"),
    [
        ("d1!", {}, InvalidExpression, "never stops"),
        ("3d{1..4, 7}rr<5rr7", {}, InvalidExpression, "never stops"),
        ("d6 / (d1 - 1)", {}, InvalidExpression, "zero"),
        ("draw(d1 + 4, d4)", {}, InvalidExpression, "deck of 4"),
        ("let r = d1; d{1:(r - 1), 2:(r - 1)}", {}, InvalidExpression, "all be 0"),
        ("flip(d1 + 1)", {}, InvalidExpression, "from 0 to 1"),
        ('d{"a", "b"}', {"include": "luck"}, InvalidParameter, "no order"),
        ("d6", {"count": 0}, InvalidParameter, "count"),
        ("d6", {"count": 10_001}, TooExpensive, "batch_items"),
        ("1000d1000kh500", {"include": "luck"}, TooExpensive, "Leave out include=luck"),
        ("pool(2, d1)!", {}, TooExpensive, "had not stopped"),
        ("(10^12)d6", {}, TooExpensive, "limit"),
        ("let x = d6; x given x > 6", {}, TooExpensive, "too rare to meet"),
    ],
)
def test_refusals_name_their_cause(expr, options, error, mention):
    with pytest.raises(error, match=mention):
        oddsmith.roll(expr, budget=Budget(Limits(cpu_seconds=0.2)), **options)


def test_a_roll_that_was_read_before_still_meets_each_limit_and_shares_no_warning():
    oddsmith.roll("d6r1 + 100")["warnings"][0]["message"] = "spoilt"
    assert oddsmith.roll("d6r1 + 100")["warnings"][0]["message"] != "spoilt"
    with pytest.raises(TooExpensive):
        oddsmith.roll("d6r1 + 100", budget=Budget(Limits(expression_length=5)))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("sides", [6, 1000, 1025])
def test_fair_dice_follow_the_generator_on_every_path(path, sides):
    """Small dice take 16 bits each, lowest first. A draw that would be biased is made again in 64 bits."""
    words = iter(xoshiro(5))

    def draw(bits, value):
        return value * sides >> bits if value * sides % 2**bits >= 2**bits % sides else None

    wanted = []
    for _ in range(3):
        if sides > 1024:
            wanted += [draw(64, next(words)) for _ in range(128)]
            continue
        parts = [
            word >> shift & 0xFFFF for word in [next(words) for _ in range(32)] for shift in range(0, 64, 16)
        ]
        wanted += [draw(64, next(words)) if draw(16, part) is None else draw(16, part) for part in parts]
    assert Generator(5, PATHS[path]).draw(sides, 384).tolist() == wanted


def xoshiro(seed):
    a, b, c, d = Generator(seed).save()

    def rotate(word, bits):
        return (word << bits | word >> 64 - bits) % 2**64

    while True:
        yield (rotate((a + d) % 2**64, 23) + a) % 2**64
        a, b, c, d = a ^ d ^ b, b ^ c ^ a, (c ^ a ^ b << 17) % 2**64, rotate(d ^ b, 45)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("largest", [3, 2**23, 2**23 + 1, 2**60])
def test_keeps_match_a_stable_sort_on_every_path(path, largest):
    source = np.random.default_rng(largest)
    starts = np.cumsum([0, *range(70)])
    values = source.choice([-largest, -1, 0, 1, largest - 1], starts[-1])
    before = (source.random(starts[-1]) < 0.2).astype(np.uint8) * DROPPED
    marks = before.copy()
    keep_dice(starts, values, marks, 5, True, False, PATHS[path])
    for first, past in pairwise(starts):
        ranked = sorted((die for die in range(first, past) if not before[die]), key=lambda die: -values[die])
        assert [die for die in range(first, past) if not marks[die]] == sorted(ranked[:5])


@pytest.mark.parametrize("bound", [0, 5, 127, 128])
@pytest.mark.parametrize("size", [0, 3, 4, 4001])
def test_results_are_counted_as_numpy_counts_them(bound, size):
    values = np.random.default_rng(size).integers(-bound, bound + 1, size)
    assert (
        count_values(values, bound).tolist() == np.bincount(values + bound, minlength=2 * bound + 1).tolist()
    )
