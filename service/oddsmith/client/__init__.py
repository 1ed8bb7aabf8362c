"""A client for an Oddsmith server. Its methods are named as the library's functions are."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar, Unpack, cast

import requests

from oddsmith.client import shapes
from oddsmith.client.connection import DEFAULT_RETRIES, DEFAULT_TIMEOUT, Connection, ProblemError
from oddsmith.client.encoding import batch_bodies, encode, with_fractions
from oddsmith.values import NumberLike

__all__ = ["Client", "ProblemError", "shapes"]

_Shape = TypeVar("_Shape", bound=shapes.Answer)


class Client:
    """Asks the server at `url`, which may have a path prefix. Every failure is a ProblemError.

    `timeout` is the seconds to wait for a connection, and again for an answer. A request that meets a busy
    server or a broken connection is sent up to `retries` more times, after the wait that `Retry-After` asks
    for. Pass a `session` for your own headers, authentication or certificates.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        session: requests.Session | None = None,
    ) -> None:
        self._server = Connection(url, timeout, retries, session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections that are being kept for reuse."""
        self._server.close()

    def dice(
        self,
        expr: str,
        *,
        dialect: str | None = None,
        columns: shapes.Names | None = None,
        from_: NumberLike | None = None,
        to: NumberLike | None = None,
        percentiles: shapes.Numbers | None = None,
        depth: NumberLike | None = None,
        exact: bool = False,
    ) -> shapes.DiceAnswer:
        """The distribution of a dice expression."""
        listing = {"columns": columns, "from": from_, "to": to, "percentiles": percentiles}
        return self._ask(
            shapes.DiceAnswer, "/v1/dice", expr=expr, dialect=dialect, depth=depth, exact=exact, **listing
        )

    def chance(
        self, expr: str, *, dialect: str | None = None, depth: NumberLike | None = None, exact: bool = False
    ) -> shapes.ChanceAnswer:
        """The probability that a condition on dice holds."""
        return self._ask(
            shapes.ChanceAnswer, "/v1/chance", expr=expr, dialect=dialect, depth=depth, exact=exact
        )

    def ruin(
        self,
        start: NumberLike,
        goal: NumberLike | None = None,
        *,
        opponent: NumberLike | None = None,
        **options: Unpack[shapes.RuinOptions],
    ) -> shapes.RuinAnswer:
        """Gambler's ruin: the chance of reaching a goal before going broke, and how long it takes."""
        return self._ask(shapes.RuinAnswer, "/v1/ruin", start=start, goal=goal, opponent=opponent, **options)

    def ruin_table(
        self, goal: NumberLike, *, exact: bool = False, **round_: Unpack[shapes.Round]
    ) -> shapes.RuinTableAnswer:
        """Gambler's ruin from every start between 0 and the goal."""
        return self._ask(shapes.RuinTableAnswer, "/v1/ruin/table", goal=goal, exact=exact, **round_)

    def bankroll(
        self,
        risk: NumberLike,
        goal: NumberLike | None = None,
        *,
        exact: bool = False,
        **round_: Unpack[shapes.Round],
    ) -> shapes.BankrollAnswer:
        """The least purse that keeps the chance of ruin within a risk."""
        return self._ask(
            shapes.BankrollAnswer, "/v1/ruin/bankroll", risk=risk, goal=goal, exact=exact, **round_
        )

    def death_roll(
        self,
        start: NumberLike,
        *,
        players: NumberLike | None = None,
        lose_on: NumberLike | None = None,
        stake: NumberLike | None = None,
        **options: Unpack[shapes.GameOptions],
    ) -> shapes.DeathRollAnswer:
        """The first roller's odds in a death roll."""
        return self._ask(
            shapes.DeathRollAnswer,
            "/v1/death-roll",
            start=start,
            players=players,
            lose_on=lose_on,
            stake=stake,
            **options,
        )

    def death_roll_table(
        self,
        to: NumberLike,
        *,
        from_: NumberLike | None = None,
        players: NumberLike | None = None,
        lose_on: NumberLike | None = None,
        exact: bool = False,
    ) -> shapes.DeathRollTableAnswer:
        """Death rolls from a range of starts."""
        starts = {"from": from_, "to": to}
        return self._ask(
            shapes.DeathRollTableAnswer,
            "/v1/death-roll/table",
            players=players,
            lose_on=lose_on,
            exact=exact,
            **starts,
        )

    def reroll_game(
        self,
        dice: NumberLike,
        sides: NumberLike,
        *,
        rule: str | None = None,
        **options: Unpack[shapes.ChainOptions],
    ) -> shapes.ChainAnswer:
        """A game of re-rolling dice until all differ, or until all match."""
        return self._ask(shapes.ChainAnswer, "/v1/reroll-game", dice=dice, sides=sides, rule=rule, **options)

    def chain(
        self,
        transitions: Mapping[Any, Mapping[Any, NumberLike]] | None = None,
        *,
        start: str | int | Mapping[Any, NumberLike],
        states: Iterable[str | int] | None = None,
        matrix: Iterable[Iterable[NumberLike]] | None = None,
        orientation: str | None = None,
        **options: Unpack[shapes.ChainOptions],
    ) -> shapes.ChainAnswer:
        """Any finite Markov chain, by its transitions or as a matrix."""
        as_matrix = {"states": states, "matrix": matrix, "orientation": orientation}
        return self._ask(
            shapes.ChainAnswer, "/v1/chain", transitions=transitions, start=start, **as_matrix, **options
        )

    def game(
        self,
        *,
        start: Mapping[str, NumberLike],
        roll: Mapping[str, str | int] | None = None,
        next: Mapping[str, str | int],
        ends: Mapping[str, str] | None = None,
        dialect: str | None = None,
        **options: Unpack[shapes.ChainOptions],
    ) -> shapes.ChainAnswer:
        """A game from its rules, written in dice notation."""
        return self._ask(
            shapes.ChainAnswer,
            "/v1/game",
            start=start,
            roll=roll,
            next=next,
            ends=ends,
            dialect=dialect,
            **options,
        )

    def batch(
        self,
        requests: Iterable[tuple[str, Mapping[str, object]] | Mapping[str, object]],
        *,
        size: int | None = None,
    ) -> list[shapes.BatchResult]:
        """A result for each `(route, params)` or `{"route": …, "params": …}`, in order.

        A bad request fails alone. They go in as few batches as the server's limits allow; each batch shares
        one budget of CPU time, so give heavy requests a smaller `size`.
        """
        if size is not None and size < 1:
            raise ValueError(f"size must be at least 1, not {size}")
        limits = self.limits()
        most_items = int(min(limits["batch_items"], size or limits["batch_items"]))
        items = (
            each if isinstance(each, Mapping) else {"route": each[0], "params": each[1]} for each in requests
        )
        return [
            {"status": result["status"], "body": with_fractions(result["body"])}
            for body in batch_bodies(map(encode, items), most_items, int(limits["body_bytes"]))
            for result in self._server.fetch("/v1/batch", body)["results"]
        ]

    def limits(self) -> dict[str, float]:
        """The limits in force on the server."""
        return self._server.fetch("/v1/limits")

    def health(self) -> dict[str, str]:
        """The server's `status` and `version`, if it is alive."""
        return self._server.fetch("/healthz")

    def _ask(self, shape: type[_Shape], route: str, /, **parameters: object) -> _Shape:
        given = {name: value for name, value in parameters.items() if value is not None}
        return cast(_Shape, with_fractions(self._server.fetch(route, encode(given))))
