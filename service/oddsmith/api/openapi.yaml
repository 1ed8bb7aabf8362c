# Written by scripts/generate, from the questions' declarations and its frame.yaml. Do not edit.
openapi: 3.1.0
info:
  title: Oddsmith
  summary: Dice and cards, gambler's ruin, death rolls, and Markov-chain games with their best play.
  description: |
    Ask with `GET` and a query string, or with `POST` and a JSON object; the names are the same. Numbers may be
    written as people type them (`2/5`, `40%`, `10,000`, `1e4`), and are read exactly. A parameter that is
    unknown or in conflict with another is an error, and only a list may be repeated.

    Every probability of 1e-300 or more is right to a relative error of 1e-12. A value that does not exist is
    `null`. `exact=true` adds `exact`, which repeats the answer with a fraction for each rational value.

    Errors are RFC 9457 problem documents, with a stable `code` and a `detail` that says how to mend the request.

    # Oddsmith

    > Exact odds for dice, cards, bets and games. POST a JSON object to a route. A refusal's `detail` says how to mend the
    > request. `"exact": true` adds fractions. `/openapi.json` describes every parameter and field.

    ## Routes

    | Route | Send | Get |
    |---|---|---|
    | `/v1/dice` | `{"expr": "4d6kh3", "percentiles": [5, 95]}` | `mean`, `stddev`, `outcomes`, `pmf` |
    | `/v1/chance` | `{"expr": "d20 + 5 >= ac", "vars": {"ac": 15}}` | `probability` |
    | `/v1/joint` | `{"expr": "let p = 3d6; (high: nth(p, 1), sixes: count(p, 6))"}` | `outcomes`, `pmf` |
    | `/v1/sweep` | `{"route": "/v1/dice", "params": {"expr": "(n)d6"}, "over": {"n": "1..5"}, "fields": ["mean", "at_least"]}` | `columns` |
    | `/v1/roll` | `{"expr": "4d6kh3 + 2", "count": 6}` | `rolls`, `seed` |
    | `/v1/anydice` | `{"program": "output [highest 3 of 4d6]"}` | `outputs` |
    | `/v1/ruin` | `{"start": 1000, "goal": 2000, "p": "18/38", "bet": 50, "pays": 1}` | `ends`, `length` |
    | `/v1/ruin/bankroll` | `{"risk": "5%", "p": "55%"}` | `bankroll` |
    | `/v1/death-roll` | `{"start": 1000}` | `ends` |
    | `/v1/chain` | `{"transitions": {"a": {"a": 0.5, "won": 0.3, "lost": 0.2}}, "start": "a"}` | `ends`, `length` |
    | `/v1/game` | `{"start": {"x": 0}, "next": {"x": "x + d{2.5, -1.25}"}, "ends": {"up": "x >= 20"}, "simulate": 1000, "solve": false}` | `simulation.length.mean` |
    | `/v1/chance` | `{"expr": "matches(5d6) >= 3", "simulate": 10000, "solve": false}` | `simulation.probability` |

    `/v1/anydice` takes AnyDice's language, not the one below. If a question is `too_expensive`, ask for an estimate as in the
    last two rows. That also works on `/v1/dice`, `/v1/joint` and `/v1/ruin`, and gives 95% intervals in `interval95`.
    A game played so may have any number of states, but no `choose`. Its estimates are `simulation.ends`, `simulation.length`,
    `simulation.totals` and `simulation.report`, and the exact fields are `null`.

    ## The dice language

    | Write | Mean | It is |
    |---|---|---|
    | `3d6 + d% + 4dF` | 61 | plain, percentile and Fudge dice |
    | `d{1,1,2} + d{-1:37, 35:1} + d{0..9}` | 659/114 | listed faces, faces with weights, and a range |
    | `(d4)d6` | 35/4 | a rolled number of dice. Names on dice go in brackets too: `(n)d(s)kh(k)` |
    | `4d6kh3` | 15869/1296 | keep the highest 3; also `kl`, `dl`, `dh`. Advantage is `2d20kh1` |
    | `d6!` | 21/5 | explode on the top face; `!>=5` on a test, `!!` into the same die |
    | `2d6ro<=2` | 25/3 | re-roll once; `rr1` until it misses; `min2` counts a die as at least 2 |
    | `10d10cs>=8` | 3 | count successes. Modifiers take no spaces |
    | `{2d6, d12}kh1` | 1223/144 | a group of totals; `pool(6, 4d6dl1)` is six copies, and `merge(2d8, 3d6)` joins single dice |
    | `floor(d6 / 2)` | 3/2 | exact `+ - * / // % ^`, and `floor ceil round trunc abs min max` |
    | `if(d20 >= 11 and not flip(25%), 2d6, 0)` | 21/8 | `flip(p)` is 1 with chance p; also `or`, `==`, `!=`, `<` |
    | `table(d6, {1: 10, 2..3: 20}, 0)` | 25/3 | a look-up, whose last argument is for all other keys |
    | `let a = d6; a * a` | 91/6 | `let` rolls once, and names the result |
    | `def twice(x) = x + x; def hit = d6; twice(hit) * hit` | 49/2 | `def` rolls afresh at each use |
    | `let x = 2d6; x given x >= 8` | 28/3 | a conditional distribution, over the `let`s before it |
    | `let p = 3d6; nth(p, 1) + count(p, 6)` | 131/24 | the highest die, and the sixes; `count(p, 4, 6)` counts a range |
    | `let p = 4d6; (p)kh3 + count(p, {1, 5})` | 17597/1296 | modifiers on a named pool, and a count of a set |
    | `(2d6 in {7, 11}) + (3d6 in 9..12)` | 19/27 | membership of a set or a range |
    | `sum(k * d6 for k in 1..3)` | 21 | a loop, whose dice are rolled afresh; also `max` and `min` |
    | `sum(x * x for x in 3d6)` | 91/2 | a term for each die or card of a pool |
    | `matches(3d6)` | 53/36 | the largest set of equal dice; also `straight` and `distinct` |
    | `count(draw(7, d{"land":24, "spell":36}), "land")` | 14/5 | cards, without replacement; weights are copies, and labels are quoted |
    | `let h = d4; draw(2, d{1:(5 - h), 0:(h)})` | 1 | weights that depend on earlier rolls, or on a game's variables |
    | `let hand, more = draw(2, 1, d4); hand - more` | 5/2 | several hands from one shuffle |
    | `let r = 3d{(hit: 1):5, (crit: 1), ():2}; r.hit + 2*r.crit` | 21/8 | records, which add field by field |

    In `/v1/chance` and in any other condition, `3d6>=11` compares the total. To count dice, write `cs` or `count`.
    `"dialect"` may be `roll20`, `foundry` or `avrae`, to read a roll as that tool does.

    ## Games

    `/v1/game` solves a game from its rules, each of which is in the dice language.

    | Part | Holds |
    |---|---|
    | `start` | Each variable's first value: a number, whole or not; a label; or dice, rolled once. Together they are the state. |
    | `choose` | The choices at the start of a step: a list, or a range such as `"1..cash"`. |
    | `roll` | Named rolls, made once in each step. |
    | `next` | Each variable's new value. All change at once, and one that is left out stays. |
    | `ends` | Conditions on the variables, without dice. A state may meet only one. |
    | `horizon` | The most steps to play. A counter that only grows needs this, an end or a `min`. |
    | `totals`, `report` | What to add up over the steps; and what to ask of the last state. |
    | `maximize`, `minimize` | The aim of the choices: an end, a total, a report or `length`. |
    | `defs`, `vars` | Definitions and constants for all the rules. |

    ```json
    {"start": {"hp": 3}, "roll": {"save": "d20+1"}, "next": {"hp": "if(save >= 13, hp, hp - d6)"}, "ends": {"down": "hp <= 0"}}
    ```

    That gives `length.mean` = 245/99. Here a rolled purse grows by half, or is halved, three times:

    ```json
    {"start": {"cash": "2d6"}, "next": {"cash": "cash * if(flip(0.6), 3/2, 1/2)"}, "horizon": 3, "report": {"purse": "cash"}}
    ```

    That gives `report.purse.mean` = 9317/1000. With a choice, the answer is for the best play:

    ```json
    {"start": {"cash": 20}, "choose": {"bet": "1..min(cash, 100 - cash)"}, "next": {"cash": "if(flip(18/38), cash + bet, cash - bet)"},
     "ends": {"win": "cash == 100", "ruin": "cash == 0"}, "maximize": "win"}
    ```

    That gives `best.value` = 21141/122221, and the first bet in `best.choice`.
  version: 1.2.0
servers:
- {url: ., description: The server that this document came from.}
security: []
tags:
- {name: Dice, description: Distributions and conditions in dice notation.}
- {name: Wagers, description: Gambler's ruin and death rolls.}
- {name: Games, description: Games that are solved as Markov chains.}
- {name: Operations, description: 'Batches, sweeps, limits, probes and pages.'}
components:
  headers:
    ETag:
      description: Changes with the question, the limits and the release. A simulation without a seed has none.
      schema: {type: string}
    Warnings:
      description: With `format=csv`, the codes of the answer's warnings, separated by commas.
      schema: {type: string}
  responses:
    NotModified: {description: The answer that `If-None-Match` names is still right.}
    Malformed:
      description: The request or its body cannot be read.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    TooLarge:
      description: The body is larger than the limit `body_bytes`.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Refused:
      description: The question is not well formed, or is past a limit.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example: {type: 'urn:oddsmith:problem:invalid_parameter', title: Invalid parameter, status: 422, code: invalid_parameter,
            detail: 'exact must be true or false, not ''maybe''.', parameter: exact}
    Unavailable:
      description: The server is too busy, or is shutting down. Try again.
      headers:
        Retry-After:
          description: Seconds to wait.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    OtherProblem:
      description: Any other failure, such as a method that the route does not take.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
  schemas:
    Integer:
      description: A whole number, or text such as `10,000`, `10_000` or `1e4`.
      type: [integer, string]
    Number:
      description: A number, or text such as `2.5` or `5/2`.
      type: [number, string]
    Percentile:
      description: A percentage from 0 to 100, or text such as `99.9` or `95%`.
      type: [number, string]
      minimum: 0
      maximum: 100
    Probability:
      description: A number from 0 to 1, or text such as `0,4`, `2/5` or `40%`.
      type: [number, string]
      minimum: 0
      maximum: 1
    Boolean:
      description: Also `1` and `0`, `yes` and `no`, `on` and `off`, in any case.
      type: [boolean, string, integer]
    Expression:
      description: Dice notation, such as `4d6kh3+2`.
      type: [string, number]
    Fraction:
      description: In lowest terms, such as `9/20`, `4` or `-1/3`. What is irrational, unbounded or past the digit limit
        is null, and the answer has the warning `not_exact`.
      type: [string, 'null']
      pattern: ^-?[0-9]+(/[0-9]+)?$
    Parameters: {description: 'A route''s parameters, by name.', type: object, additionalProperties: true}
    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: {type: string, format: uri}
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [malformed_body, malformed_request, not_found, method_not_allowed, request_timeout, body_too_large, url_too_long,
            range_not_satisfiable, invalid_parameter, invalid_expression, ambiguous_expression, too_expensive, headers_too_large,
            internal_error, overloaded, draining]
        detail: {type: string, description: 'What is wrong, and how to mend it.'}
        plain_detail: {type: string, description: 'The detail for someone at a form, without what it says of routes, settings
            and positions. It is left out where it would be the same.'}
        parameter: {type: string, description: 'The parameter at fault, and after a dot the entry within it: `next.hp`.'}
        position: {type: integer, minimum: 0, description: 'The place in an expression, in characters from 0.'}
        estimate: {type: object, additionalProperties: true, description: 'With `too_expensive`, where playing could answer
            instead: the parameters to change, such as `{"simulate": 10000, "solve": false}`. A null stands for one that
            must be left out.'}
    Notice:
      description: Something to know about an answer. It never stops one.
      type: object
      required: [code, message]
      properties:
        code: {description: 'What programs should test. So far one of `count_comes_last`, `dialect_differs`, `explosions_cut`,
            `impossible_total`, `may_be_undefined`, `no_bankroll`, `no_dice_left`, `no_effect`, `no_eigenvectors`, `no_moments`,
            `not_exact`, `overflow`, `plus_or_space`, `recursion_cut`, `rescaled`, `rough_interval`, `similar_names`,
            `too_many_to_list`, `underflow`, `unknown_end`.', type: string}
        message: {description: For people. It may change., type: string}
        fields:
          description: 'With `not_exact`: the dotted paths in `exact` that hold nulls.'
          type: array
          items: {type: string}
        reason: {description: 'With `not_exact`: why. It is `irrational` only if all of them are. So far one of `irrational`,
            `uncertain`, `endless`, `too_long`.', type: string}
    DiceIntervals:
      description: The 95% interval of each estimate, under its name.
      type: object
      required: [mean, stddev]
      properties:
        mean:
          description: '[low, high]. An end is null if the trials do not bound it.'
          type: array
          items:
            type: [number, 'null']
        stddev:
          description: '[low, high]. An end is null if the trials do not bound it.'
          type: array
          items:
            type: [number, 'null']
        percentiles:
          anyOf:
          - type: object
            additionalProperties:
              description: '[low, high]. An end is null if the trials do not bound it.'
              type: array
              items:
                type: [number, 'null']
          - {type: 'null'}
        pmf:
          description: '[low, high] for each outcome.'
          anyOf:
          - type: array
            items:
              type: array
              items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_most:
          description: '[low, high] for each outcome.'
          anyOf:
          - type: array
            items:
              type: array
              items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_least:
          description: '[low, high] for each outcome.'
          anyOf:
          - type: array
            items:
              type: array
              items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
    DiceSimulation:
      description: 'With `simulate`: estimates. The same seed gives the same result on every machine.'
      type: object
      required: [interval95, mean, seed, stddev, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        mean:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
        percentiles:
          anyOf:
          - description: For each percentile asked for, the least value whose cumulative chance reaches it.
            type: object
            additionalProperties:
              type: [number, 'null']
          - {type: 'null'}
        outcomes:
          description: Those that came up; null, with a warning, if too many did.
          anyOf:
          - type: array
            items: {type: number}
          - {type: 'null'}
        pmf:
          description: The share of the trials that gave each.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_most:
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_least:
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        interval95: {$ref: '#/components/schemas/DiceIntervals'}
    ExactDiceAnswer:
      type: object
      properties:
        min: {$ref: '#/components/schemas/Fraction'}
        max: {$ref: '#/components/schemas/Fraction'}
        mean: {$ref: '#/components/schemas/Fraction'}
        variance: {$ref: '#/components/schemas/Fraction'}
        stddev: {$ref: '#/components/schemas/Fraction'}
        median: {$ref: '#/components/schemas/Fraction'}
        mode: {$ref: '#/components/schemas/Fraction'}
        given_probability: {$ref: '#/components/schemas/Fraction'}
        percentiles:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        outcomes:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        pmf:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        at_most:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        at_least:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        log10_pmf:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        omitted: {$ref: '#/components/schemas/Fraction'}
        ways:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        total_ways: {$ref: '#/components/schemas/Fraction'}
    DiceAnswer:
      description: With `solve=false`, every number and column outside `simulation` is null.
      type: object
      required: [expr, max, mean, median, min, mode, question, stddev, variance, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactDiceAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        expr: {description: 'The canonical form, which parses back to the same distribution.', type: string}
        min:
          description: Null if there is none; or, with a warning, if it is not known.
          type: [number, 'null']
        max:
          description: Null if there is none; or, with a warning, if it is not known.
          type: [number, 'null']
        mean:
          description: Of the whole distribution; null, with a warning, unless it is known.
          type: [number, 'null']
        variance:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
        median:
          type: [number, 'null']
        mode:
          description: The smallest of the likeliest outcomes.
          type: [number, 'null']
        given_probability: {description: 'With `given`: the probability of its condition.', type: number, minimum: 0,
          maximum: 1}
        percentiles:
          anyOf:
          - description: For each percentile asked for, the least value whose cumulative chance reaches it.
            type: object
            additionalProperties:
              type: [number, 'null']
          - {type: 'null'}
        outcomes:
          description: What can occur, in ascending order.
          anyOf:
          - type: array
            items: {type: number}
          - {type: 'null'}
        pmf:
          description: The probability of each outcome.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_most:
          description: Of each outcome or less.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        at_least:
          description: Of each outcome or more.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        log10_pmf:
          description: Goes on below the range of a double.
          anyOf:
          - type: array
            items:
              type: [number, 'null']
          - {type: 'null'}
        omitted:
          description: The probability of all outcomes not listed.
          type: [number, 'null']
          minimum: 0
          maximum: 1
        simulation: {$ref: '#/components/schemas/DiceSimulation'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ChanceIntervals:
      type: object
      required: [probability]
      properties:
        probability:
          description: Wilson's interval, as [low, high].
          type: array
          items: {type: number, minimum: 0, maximum: 1}
    ChanceSimulation:
      description: 'With `simulate`: an estimate. The same seed gives the same result on every machine.'
      type: object
      required: [interval95, probability, seed, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        probability: {type: number, minimum: 0, maximum: 1}
        interval95: {$ref: '#/components/schemas/ChanceIntervals'}
    ExactChanceAnswer:
      type: object
      properties:
        probability: {$ref: '#/components/schemas/Fraction'}
        complement: {$ref: '#/components/schemas/Fraction'}
        one_in: {$ref: '#/components/schemas/Fraction'}
        log10: {$ref: '#/components/schemas/Fraction'}
        given_probability: {$ref: '#/components/schemas/Fraction'}
    ChanceAnswer:
      type: object
      required: [complement, expr, log10, one_in, probability, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactChanceAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        expr: {description: The canonical form of the condition., type: string}
        probability:
          description: This and the next three are null with `solve=false`.
          type: [number, 'null']
          minimum: 0
          maximum: 1
        complement:
          description: Computed for itself, so right when tiny.
          type: [number, 'null']
          minimum: 0
          maximum: 1
        one_in:
          description: 1 / probability.
          type: [number, 'null']
        log10:
          description: Of the probability; null for an impossible event.
          type: [number, 'null']
        given_probability: {description: 'With `given`: the probability of its condition.', type: number, minimum: 0,
          maximum: 1}
        simulation: {$ref: '#/components/schemas/ChanceSimulation'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    JointIntervals:
      description: The 95% interval of each estimate, under its name.
      type: object
      required: [means, pmf]
      properties:
        pmf:
          description: '[low, high] for each outcome.'
          anyOf:
          - type: array
            items:
              type: array
              items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        means:
          type: object
          additionalProperties:
            description: '[low, high]. An end is null if the trials do not bound it.'
            type: array
            items:
              type: [number, 'null']
    JointSimulation:
      description: 'With `simulate`: estimates. The same seed gives the same result on every machine.'
      type: object
      required: [interval95, means, outcomes, pmf, seed, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        outcomes:
          description: The rows that came up; null, with a warning, if too many did.
          anyOf:
          - type: object
            additionalProperties:
              type: array
              items:
                type: [number, string]
          - {type: 'null'}
        pmf:
          description: The share of the trials that gave each row.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        means:
          type: object
          additionalProperties:
            type: [number, 'null']
        interval95: {$ref: '#/components/schemas/JointIntervals'}
    ExactJointAnswer:
      type: object
      properties:
        outcomes:
          anyOf:
          - type: object
            additionalProperties:
              type: [array, 'null']
              items:
                type: [string, 'null']
          - {type: 'null'}
        pmf:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        means:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        omitted: {$ref: '#/components/schemas/Fraction'}
        given_probability: {$ref: '#/components/schemas/Fraction'}
    JointAnswer:
      type: object
      required: [expr, means, omitted, outcomes, pmf, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactJointAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        expr: {description: 'The canonical form, which parses back to the same distribution.', type: string}
        outcomes:
          description: A column of numbers or of labels for each field; a bare number or label is the field `value`. This
            and the next three are null with `solve=false`.
          anyOf:
          - type: object
            additionalProperties:
              type: array
              items:
                type: [number, string]
          - {type: 'null'}
        pmf:
          description: The probability of each row.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        means:
          description: Of each field of numbers; null unless it is known.
          anyOf:
          - type: object
            additionalProperties:
              type: [number, 'null']
          - {type: 'null'}
        omitted:
          description: The probability of all rows not listed.
          type: [number, 'null']
          minimum: 0
          maximum: 1
        given_probability: {description: 'With `given`: the probability of its condition.', type: number, minimum: 0,
          maximum: 1}
        simulation: {$ref: '#/components/schemas/JointSimulation'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    Length:
      description: How many steps a game lasts. A value is null where it is infinite.
      type: object
      required: [mean, stddev, variance]
      properties:
        mean:
          type: [number, 'null']
        variance:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
        percentiles:
          description: For each percentile asked for, the least value whose cumulative chance reaches it.
          type: object
          additionalProperties:
            type: [number, 'null']
    ByStep:
      description: 'With `steps`. Entry k: the probability of having ended so within k steps, or of playing on after k.'
      type: object
      required: [ends, playing]
      properties:
        ends:
          type: object
          additionalProperties:
            type: array
            items: {type: number, minimum: 0, maximum: 1}
        playing:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
    LengthIntervals:
      type: object
      required: [mean]
      properties:
        mean:
          description: '[low, high]. An end is null if the trials do not bound it.'
          type: array
          items:
            type: [number, 'null']
        percentiles:
          anyOf:
          - type: object
            additionalProperties:
              description: '[low, high]. An end is null if the trials do not bound it.'
              type: array
              items:
                type: [number, 'null']
          - {type: 'null'}
    SimulatedLength:
      type: object
      required: [interval95, mean]
      properties:
        mean:
          type: [number, 'null']
        percentiles:
          description: With `percentiles` and `solve=false`.
          anyOf:
          - description: For each percentile asked for, the least value whose cumulative chance reaches it.
            type: object
            additionalProperties:
              type: [number, 'null']
          - {type: 'null'}
        interval95: {$ref: '#/components/schemas/LengthIntervals'}
    HorizonSimulation:
      description: With `simulate`. The same seed gives the same result on every machine.
      type: object
      required: [ends, interval95, length, seed, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        ends:
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
        interval95:
          description: Wilson's interval for each end, as [low, high].
          type: object
          additionalProperties:
            type: array
            items: {type: number, minimum: 0, maximum: 1}
        length: {$ref: '#/components/schemas/SimulatedLength'}
        unfinished: {description: 'With `horizon`: the share of games that it stopped.', type: number, minimum: 0, maximum: 1}
        unfinished_interval95:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
    ExactLength:
      type: object
      properties:
        mean: {$ref: '#/components/schemas/Fraction'}
        variance: {$ref: '#/components/schemas/Fraction'}
        stddev: {$ref: '#/components/schemas/Fraction'}
        percentiles:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
    ExactByStep:
      type: object
      properties:
        ends:
          type: object
          additionalProperties:
            type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
        playing:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
    ExactRuinAnswer:
      type: object
      properties:
        ends:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        never_ends: {$ref: '#/components/schemas/Fraction'}
        length:
          anyOf:
          - {$ref: '#/components/schemas/ExactLength'}
          - {type: 'null'}
        by_step: {$ref: '#/components/schemas/ExactByStep'}
        unfinished: {$ref: '#/components/schemas/Fraction'}
        decisive_rounds: {$ref: '#/components/schemas/Fraction'}
        p: {$ref: '#/components/schemas/Fraction'}
        q: {$ref: '#/components/schemas/Fraction'}
        decisive_p: {$ref: '#/components/schemas/Fraction'}
        log10:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
    RuinAnswer:
      description: The ends are `win` and `ruin`. With `solve=false`, every number outside `simulation` is null.
      type: object
      required: [ends, length, never_ends, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactRuinAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        ends:
          description: The probability of each way to end.
          anyOf:
          - type: object
            additionalProperties: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        never_ends:
          type: [number, 'null']
          minimum: 0
          maximum: 1
        length:
          anyOf:
          - {$ref: '#/components/schemas/Length'}
          - {type: 'null'}
        by_step: {$ref: '#/components/schemas/ByStep'}
        unfinished:
          description: 'With `horizon`: that it stops the game.'
          type: [number, 'null']
          minimum: 0
          maximum: 1
        simulation: {$ref: '#/components/schemas/HorizonSimulation'}
        model:
          description: With `mean` and `sd`, which approximate a game.
          type: string
          enum: [diffusion]
        decisive_rounds:
          description: The mean number of rounds in which money moves.
          type: [number, 'null']
        p: {description: Of winning a round., type: number, minimum: 0, maximum: 1}
        q: {description: Of losing a round., type: number, minimum: 0, maximum: 1}
        decisive_p:
          description: p / (p + q).
          type: [number, 'null']
          minimum: 0
          maximum: 1
        log10:
          description: Of each end's probability; null where it is 0.
          type: object
          additionalProperties:
            type: [number, 'null']
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactRuinTableAnswer:
      type: object
      properties:
        start:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        win:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        ruin:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        mean_length:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
    RuinTableAnswer:
      description: A row for each start from 0 to the goal.
      type: object
      required: [mean_length, question, ruin, start, warnings, win]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactRuinTableAnswer', description: 'With `exact=true`: the rational values
            again, under the same names.'}
        start:
          type: array
          items: {type: integer}
        win:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        ruin:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        mean_length:
          type: array
          items:
            type: [number, 'null']
        model:
          description: With `mean` and `sd`, which approximate a game.
          type: string
          enum: [diffusion]
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactBankrollAnswer:
      type: object
      properties:
        bankroll: {$ref: '#/components/schemas/Fraction'}
        ruin: {$ref: '#/components/schemas/Fraction'}
    BankrollAnswer:
      description: Both are null where no purse is safe enough.
      type: object
      required: [bankroll, question, ruin, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactBankrollAnswer', description: 'With `exact=true`: the rational values
            again, under the same names.'}
        bankroll:
          description: The least start whose probability of ruin is within the risk.
          type: [number, 'null']
        ruin:
          description: The probability of ruin from there.
          type: [number, 'null']
          minimum: 0
          maximum: 1
        model:
          description: With `mean` and `sd`, which approximate a game.
          type: string
          enum: [diffusion]
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    MeanInterval:
      type: object
      required: [mean]
      properties:
        mean:
          description: '[low, high]. An end is null if the trials do not bound it.'
          type: array
          items:
            type: [number, 'null']
    SimulatedMean:
      type: object
      required: [interval95, mean]
      properties:
        mean:
          type: [number, 'null']
        interval95: {$ref: '#/components/schemas/MeanInterval'}
    Simulation:
      description: With `simulate`. The same seed gives the same result on every machine.
      type: object
      required: [ends, interval95, length, seed, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        ends:
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
        interval95:
          description: Wilson's interval for each end, as [low, high].
          type: object
          additionalProperties:
            type: array
            items: {type: number, minimum: 0, maximum: 1}
        length: {$ref: '#/components/schemas/SimulatedMean'}
    ExactDeathRollAnswer:
      type: object
      properties:
        ends:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        never_ends: {$ref: '#/components/schemas/Fraction'}
        length: {$ref: '#/components/schemas/ExactLength'}
        by_step: {$ref: '#/components/schemas/ExactByStep'}
        lose_by_seat:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        edge: {$ref: '#/components/schemas/Fraction'}
        fair_stake: {$ref: '#/components/schemas/Fraction'}
        expected_gain: {$ref: '#/components/schemas/Fraction'}
    DeathRollAnswer:
      description: The ends, `win` and `lose`, are the first roller's.
      type: object
      required: [ends, length, lose_by_seat, never_ends, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactDeathRollAnswer', description: 'With `exact=true`: the rational values
            again, under the same names.'}
        ends:
          description: The probability of each way to end.
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
        never_ends: {type: number, minimum: 0, maximum: 1}
        length: {$ref: '#/components/schemas/Length'}
        by_step: {$ref: '#/components/schemas/ByStep'}
        simulation: {$ref: '#/components/schemas/Simulation'}
        lose_by_seat:
          description: In the order of rolling.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        edge: {description: 'For two players: win − lose.', type: number}
        fair_stake: {description: 'For two players: what the first should put up against 1.', type: number}
        expected_gain:
          description: 'With `stake`: the first roller''s mean gain.'
          type: [number, 'null']
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactDeathRollTableAnswer:
      type: object
      properties:
        start:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        win:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        lose:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        mean_length:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        edge:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
    DeathRollTableAnswer:
      type: object
      required: [lose, mean_length, question, start, warnings, win]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactDeathRollTableAnswer', description: 'With `exact=true`: the rational
            values again, under the same names.'}
        start:
          type: array
          items: {type: integer}
        win:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        lose:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        mean_length:
          type: array
          items:
            type: [number, 'null']
        edge:
          description: 'For two players: win − lose.'
          type: array
          items: {type: number}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    MeanGivenEnd:
      type: object
      required: [mean]
      properties:
        mean:
          description: Null if that end does not occur.
          type: [number, 'null']
    GivenEnd:
      description: Of the games that end in one way.
      type: object
      required: [length, totals]
      properties:
        length: {$ref: '#/components/schemas/MeanGivenEnd'}
        totals:
          type: object
          additionalProperties: {$ref: '#/components/schemas/MeanGivenEnd'}
    FromState:
      type: object
      required: [ends, mean_length]
      properties:
        ends:
          type: object
          additionalProperties: {type: number}
        mean_length:
          type: [number, 'null']
    Complex:
      type: object
      required: [im, re]
      properties:
        re: {type: number}
        im: {type: number}
    Eigenvectors:
      description: One for each eigenvalue, such that P = Σ λ · right · left.
      type: object
      required: [left, right, states]
      properties:
        states:
          description: The order of each vector's entries.
          type: array
          items: {type: string}
        left:
          type: array
          items:
            type: array
            items: {$ref: '#/components/schemas/Complex'}
        right:
          type: array
          items:
            type: array
            items: {$ref: '#/components/schemas/Complex'}
    ExactMeanGivenEnd:
      type: object
      properties:
        mean: {$ref: '#/components/schemas/Fraction'}
    ExactGivenEnd:
      type: object
      properties:
        length: {$ref: '#/components/schemas/ExactMeanGivenEnd'}
        totals:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactMeanGivenEnd'}
    ExactFromState:
      type: object
      properties:
        ends:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        mean_length: {$ref: '#/components/schemas/Fraction'}
    ExactComplex:
      type: object
      properties:
        re: {$ref: '#/components/schemas/Fraction'}
        im: {$ref: '#/components/schemas/Fraction'}
    ExactEigenvectors:
      type: object
      properties:
        left:
          type: [array, 'null']
          items:
            type: [array, 'null']
            items: {$ref: '#/components/schemas/ExactComplex'}
        right:
          type: [array, 'null']
          items:
            type: [array, 'null']
            items: {$ref: '#/components/schemas/ExactComplex'}
    ExactChainAnswer:
      type: object
      properties:
        ends:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        never_ends: {$ref: '#/components/schemas/Fraction'}
        length: {$ref: '#/components/schemas/ExactLength'}
        by_step: {$ref: '#/components/schemas/ExactByStep'}
        by_end:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactGivenEnd'}
        after:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactFromState'}
        limit:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        eigenvalues:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/ExactComplex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/ExactEigenvectors'}
          - {type: 'null'}
    ChainAnswer:
      type: object
      required: [ends, length, never_ends, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactChainAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        ends:
          description: The probability of each way to end.
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
        never_ends: {type: number, minimum: 0, maximum: 1}
        length: {$ref: '#/components/schemas/Length'}
        by_step: {$ref: '#/components/schemas/ByStep'}
        state_count: {type: integer}
        by_end:
          description: With `include=by_end`.
          type: object
          additionalProperties: {$ref: '#/components/schemas/GivenEnd'}
        after:
          type: object
          additionalProperties: {type: number}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/FromState'}
        limit:
          type: object
          additionalProperties: {type: number}
        eigenvalues:
          type: array
          items: {$ref: '#/components/schemas/Complex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/Eigenvectors'}
          - {type: 'null'}
        diagram: {type: string}
        chain: {type: object, additionalProperties: true}
        end_of:
          description: 'With `include=chain`: the end that each final state is.'
          type: object
          additionalProperties: {type: string}
        simulation: {$ref: '#/components/schemas/Simulation'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactGivenChainAnswer:
      type: object
      properties:
        ends:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        never_ends: {$ref: '#/components/schemas/Fraction'}
        length: {$ref: '#/components/schemas/ExactLength'}
        by_step: {$ref: '#/components/schemas/ExactByStep'}
        by_end:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactGivenEnd'}
        after:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactFromState'}
        limit:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        eigenvalues:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/ExactComplex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/ExactEigenvectors'}
          - {type: 'null'}
    GivenChainAnswer:
      description: Without `start`, the values that depend on it are null.
      type: object
      required: [ends, length, never_ends, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactGivenChainAnswer', description: 'With `exact=true`: the rational values
            again, under the same names.'}
        ends:
          description: The probability of each end.
          type: object
          additionalProperties:
            type: [number, 'null']
            minimum: 0
            maximum: 1
        never_ends:
          type: [number, 'null']
          minimum: 0
          maximum: 1
        length: {$ref: '#/components/schemas/Length'}
        by_step: {$ref: '#/components/schemas/ByStep'}
        state_count: {type: integer}
        by_end:
          description: With `include=by_end`.
          type: object
          additionalProperties: {$ref: '#/components/schemas/GivenEnd'}
        after:
          type: object
          additionalProperties: {type: number}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/FromState'}
        limit:
          anyOf:
          - type: object
            additionalProperties: {type: number}
          - {type: 'null'}
        eigenvalues:
          type: array
          items: {$ref: '#/components/schemas/Complex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/Eigenvectors'}
          - {type: 'null'}
        diagram: {type: string}
        chain: {type: object, additionalProperties: true}
        end_of:
          description: 'With `include=chain`: the end that each final state is.'
          type: object
          additionalProperties: {type: string}
        simulation: {$ref: '#/components/schemas/Simulation'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ReportIntervals:
      type: object
      required: [mean, pmf]
      properties:
        mean:
          description: '[low, high]. An end is null if the trials do not bound it.'
          type: array
          items:
            type: [number, 'null']
        pmf:
          description: '[low, high] for each outcome.'
          anyOf:
          - type: array
            items:
              type: array
              items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
    SimulatedReport:
      type: object
      required: [interval95, mean, outcomes, pmf]
      properties:
        outcomes:
          description: Those that occurred; null, with a warning, if too many did.
          anyOf:
          - type: array
            items: {type: number}
          - type: array
            items: {type: string}
          - {type: 'null'}
        pmf:
          description: The share of the games that stopped with each.
          anyOf:
          - type: array
            items: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        mean:
          type: [number, 'null']
        interval95: {$ref: '#/components/schemas/ReportIntervals'}
    RulesSimulation:
      description: With `simulate`. The same seed gives the same result on every machine.
      type: object
      required: [ends, interval95, length, seed, trials]
      properties:
        trials: {type: integer}
        seed: {type: integer}
        ends:
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
        interval95:
          description: Wilson's interval for each end, as [low, high].
          type: object
          additionalProperties:
            type: array
            items: {type: number, minimum: 0, maximum: 1}
        length: {$ref: '#/components/schemas/SimulatedLength'}
        unfinished: {description: 'With `horizon`: the share of games that it stopped.', type: number, minimum: 0, maximum: 1}
        unfinished_interval95:
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        totals:
          description: With `totals`.
          type: object
          additionalProperties: {$ref: '#/components/schemas/SimulatedMean'}
        report:
          description: With `report`.
          type: object
          additionalProperties: {$ref: '#/components/schemas/SimulatedReport'}
    Total:
      description: A sum over a game's steps. A value is null where the game may never stop.
      type: object
      required: [mean, stddev, variance]
      properties:
        mean:
          type: [number, 'null']
        variance:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
    Report:
      description: A value of the state in which a game stops. Its moments are null where the game may never stop.
      type: object
      required: [mean, outcomes, pmf, stddev, variance]
      properties:
        outcomes:
          description: What can occur, in ascending order.
          anyOf:
          - type: array
            items: {type: number}
          - type: array
            items: {type: string}
        pmf:
          description: The probability of stopping with each outcome.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        mean:
          type: [number, 'null']
        variance:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
    FirstChoice:
      type: object
      required: [choice, value]
      properties:
        choice:
          description: The number or label that each choice takes.
          type: object
          additionalProperties:
            type: [number, string]
        value:
          description: With best play afterwards. Null if no way of playing then surely stops.
          type: [number, 'null']
    Best:
      description: With `choose`. The rest of the answer is that of the game when it is played so.
      type: object
      required: [choice, options, value]
      properties:
        value:
          description: The probability or the mean that best play achieves.
          type: [number, 'null']
        choice:
          description: The best first choice. Null if the game is over at the start, or the start is rolled.
          anyOf:
          - description: The number or label that each choice takes.
            type: object
            additionalProperties:
              type: [number, string]
          - {type: 'null'}
        options:
          type: array
          items: {$ref: '#/components/schemas/FirstChoice'}
    ExactTotal:
      type: object
      properties:
        mean: {$ref: '#/components/schemas/Fraction'}
        variance: {$ref: '#/components/schemas/Fraction'}
        stddev: {$ref: '#/components/schemas/Fraction'}
    ExactReport:
      type: object
      properties:
        outcomes:
          anyOf:
          - type: [array, 'null']
            items: {$ref: '#/components/schemas/Fraction'}
          - type: array
            items: {type: string}
        pmf:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        mean: {$ref: '#/components/schemas/Fraction'}
        variance: {$ref: '#/components/schemas/Fraction'}
        stddev: {$ref: '#/components/schemas/Fraction'}
    ExactFirstChoice:
      type: object
      properties:
        choice:
          type: object
          additionalProperties:
            type: [string, 'null']
        value: {$ref: '#/components/schemas/Fraction'}
    ExactBest:
      type: object
      properties:
        value: {$ref: '#/components/schemas/Fraction'}
        choice:
          anyOf:
          - type: object
            additionalProperties:
              type: [string, 'null']
          - {type: 'null'}
        options:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/ExactFirstChoice'}
    ExactRulesAnswer:
      type: object
      properties:
        ends:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Fraction'}
          - {type: 'null'}
        never_ends: {$ref: '#/components/schemas/Fraction'}
        length:
          anyOf:
          - {$ref: '#/components/schemas/ExactLength'}
          - {type: 'null'}
        by_step: {$ref: '#/components/schemas/ExactByStep'}
        by_end:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactGivenEnd'}
        after:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/ExactFromState'}
        limit:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        eigenvalues:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/ExactComplex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/ExactEigenvectors'}
          - {type: 'null'}
        unfinished: {$ref: '#/components/schemas/Fraction'}
        totals:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/ExactTotal'}
          - {type: 'null'}
        report:
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/ExactReport'}
          - {type: 'null'}
        best: {$ref: '#/components/schemas/ExactBest'}
        policy:
          type: object
          additionalProperties:
            type: [array, 'null']
            items:
              type: [string, 'null']
    RulesAnswer:
      description: With `solve=false`, every number outside `simulation` is null.
      type: object
      required: [ends, length, never_ends, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactRulesAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        ends:
          description: The probability of each way to end.
          anyOf:
          - type: object
            additionalProperties: {type: number, minimum: 0, maximum: 1}
          - {type: 'null'}
        never_ends:
          type: [number, 'null']
          minimum: 0
          maximum: 1
        length:
          anyOf:
          - {$ref: '#/components/schemas/Length'}
          - {type: 'null'}
        by_step: {$ref: '#/components/schemas/ByStep'}
        state_count:
          type: [integer, 'null']
        by_end:
          description: With `include=by_end`.
          type: object
          additionalProperties: {$ref: '#/components/schemas/GivenEnd'}
        after:
          type: object
          additionalProperties: {type: number}
        from_state:
          type: object
          additionalProperties: {$ref: '#/components/schemas/FromState'}
        limit:
          type: object
          additionalProperties: {type: number}
        eigenvalues:
          type: array
          items: {$ref: '#/components/schemas/Complex'}
        eigenvectors:
          anyOf:
          - {$ref: '#/components/schemas/Eigenvectors'}
          - {type: 'null'}
        diagram: {type: string}
        chain: {type: object, additionalProperties: true}
        end_of:
          description: 'With `include=chain`: the end that each final state is.'
          type: object
          additionalProperties: {type: string}
        unfinished:
          description: 'With `horizon`: that it stops the game.'
          type: [number, 'null']
          minimum: 0
          maximum: 1
        simulation: {$ref: '#/components/schemas/RulesSimulation'}
        totals:
          description: With `totals`.
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Total'}
          - {type: 'null'}
        report:
          description: With `report`.
          anyOf:
          - type: object
            additionalProperties: {$ref: '#/components/schemas/Report'}
          - {type: 'null'}
        best: {$ref: '#/components/schemas/Best'}
        policy:
          description: 'With `include=policy`. A column for each variable and each choice, and `value`: a line for each
            state. With a horizon, also `step`: the number of steps taken so far.'
          type: object
          additionalProperties:
            type: array
            items:
              type: [number, string, 'null']
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ShownDie:
      description: A die or a card.
      type: object
      required: [exploded, kept, rerolled, term, value]
      properties:
        value:
          description: A number, a label or a record. With `!!`, `!p`, `min` or `max`, what it counts as.
          anyOf:
          - {type: number}
          - {type: string}
          - type: object
            additionalProperties:
              type: [number, string]
        kept: {description: 'False if it was dropped, or was rolled again.', type: boolean}
        term: {description: The index in `terms` of the pool that it belongs to., type: integer}
        exploded: {type: boolean}
        rerolled: {description: 'If so, a later die of its term takes its place.', type: boolean}
        faces:
          description: The faces that were rolled, if a modifier made `value` from them.
          type: array
          items:
            anyOf:
            - {type: number}
            - {type: string}
            - type: object
              additionalProperties:
                type: [number, string]
        score: {description: 'In a pool that is counted, what a kept die adds to the total.', type: number}
    Luck:
      description: With `include=luck`. From the exact distribution.
      type: object
      required: [at_least, at_most]
      properties:
        at_least: {description: The probability of this result or more., type: number, minimum: 0, maximum: 1}
        at_most: {description: The probability of this result or less., type: number, minimum: 0, maximum: 1}
    Roll:
      type: object
      required: [dice, result, terms, text]
      properties:
        result:
          description: A number, a label or a record.
          anyOf:
          - {type: number}
          - {type: string}
          - type: object
            additionalProperties:
              type: [number, string]
        text: {description: 'One line of Markdown, of at most 2,000 characters. Dropped dice are struck out.', type: string}
        terms:
          description: The pools that were rolled, in order, such as 4d6kh3.
          type: array
          items: {type: string}
        dice:
          type: array
          items: {$ref: '#/components/schemas/ShownDie'}
        luck: {$ref: '#/components/schemas/Luck'}
    RollAnswer:
      type: object
      required: [expr, question, rolls, seed, warnings]
      properties:
        expr: {description: The canonical form., type: string}
        seed: {description: Send it again to get the same rolls., type: integer}
        rolls:
          type: array
          items: {$ref: '#/components/schemas/Roll'}
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactAnyDiceOutput:
      type: object
      properties:
        min: {$ref: '#/components/schemas/Fraction'}
        max: {$ref: '#/components/schemas/Fraction'}
        mean: {$ref: '#/components/schemas/Fraction'}
        variance: {$ref: '#/components/schemas/Fraction'}
        stddev: {$ref: '#/components/schemas/Fraction'}
        median: {$ref: '#/components/schemas/Fraction'}
        mode: {$ref: '#/components/schemas/Fraction'}
        percentiles:
          type: object
          additionalProperties: {$ref: '#/components/schemas/Fraction'}
        outcomes:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        pmf:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        at_most:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        at_least:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        log10_pmf:
          type: [array, 'null']
          items: {$ref: '#/components/schemas/Fraction'}
        omitted: {$ref: '#/components/schemas/Fraction'}
    AnyDiceOutput:
      description: One `output` of a program. The empty die has no outcomes, and its summary is null.
      type: object
      required: [max, mean, median, min, mode, name, stddev, variance, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactAnyDiceOutput', description: 'With `exact=true`: the rational values
            again, under the same names.'}
        name: {description: 'As the program names it; otherwise `output 1`, `output 2` and so on.', type: string}
        min:
          type: [number, 'null']
        max:
          type: [number, 'null']
        mean:
          type: [number, 'null']
        variance:
          type: [number, 'null']
        stddev:
          type: [number, 'null']
        median:
          type: [number, 'null']
        mode:
          description: The smallest of the likeliest outcomes.
          type: [number, 'null']
        percentiles:
          description: For each percentile asked for, the least value whose cumulative chance reaches it.
          type: object
          additionalProperties:
            type: [number, 'null']
        outcomes:
          description: What can occur, in ascending order.
          type: array
          items: {type: number}
        pmf:
          description: The probability of each outcome.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        at_most:
          description: Of each outcome or less.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        at_least:
          description: Of each outcome or more.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        log10_pmf:
          description: The logarithm of each probability.
          type: array
          items:
            type: [number, 'null']
        omitted: {description: 'Always 0, since every outcome is listed.', type: number, minimum: 0, maximum: 1}
    AnyDiceAnswer:
      type: object
      required: [outputs, question, warnings]
      properties:
        outputs:
          type: array
          items: {$ref: '#/components/schemas/AnyDiceOutput'}
        warnings:
          description: Those of the program, and of any of its outputs.
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    ExactSweepAnswer:
      type: object
      properties:
        columns:
          type: object
          additionalProperties:
            type: [array, 'null']
            items:
              type: [string, 'null']
    SweepAnswer:
      type: object
      required: [columns, question, warnings]
      properties:
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
        exact: {$ref: '#/components/schemas/ExactSweepAnswer', description: 'With `exact=true`: the rational values again,
            under the same names.'}
        columns:
          description: A column for each name in `over`, then one for each field. A value that a row lacks is null.
          type: object
          additionalProperties:
            type: array
            items:
              type: [number, string, 'null']
        question: {$ref: '#/components/schemas/Parameters', description: The parameters as they were understood. A number
            that a double cannot hold is text.}
    BatchRequest:
      type: object
      required: [route]
      additionalProperties: false
      properties:
        route:
          type: string
          enum: [/v1/dice, /v1/chance, /v1/joint, /v1/ruin, /v1/ruin/table, /v1/ruin/bankroll, /v1/death-roll, /v1/death-roll/table,
            /v1/reroll-game, /v1/chain, /v1/game, /v1/roll, /v1/anydice, /v1/sweep]
        params: {$ref: '#/components/schemas/Parameters'}
    BatchResult:
      description: The status, and the answer or problem, that a request would have had alone.
      type: object
      required: [status, body]
      properties:
        status: {type: integer}
        body: {type: object, additionalProperties: true}
    BatchAnswer:
      type: object
      required: [results, warnings]
      properties:
        results:
          type: array
          items: {$ref: '#/components/schemas/BatchResult'}
        warnings:
          type: array
          items: {$ref: '#/components/schemas/Notice'}
paths:
  /v1/dice:
    get:
      tags: [Dice]
      summary: The distribution of a dice expression.
      description: Gives the mean, spread, median and mode of any expression whose result is a number, and each of its
        `outcomes` with its probability. That covers dice, cards (`draw`), pools (`count`, `nth`) and short programs (`let`,
        `if`). For the chance of one condition ask /v1/chance, and for labels or records /v1/joint.
      operationId: get_dice
      parameters:
      - name: expr
        in: query
        description: The dice to roll, such as 3d6 or 4d6kh3+2.
        schema: {type: string}
        required: true
        example: 2d4
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: columns
        in: query
        description: The columns to list, or none for the summary alone.
        schema:
          type: array
          items:
            type: string
            enum: [pmf, at_most, at_least, log10_pmf, none]
          default: [pmf]
        explode: false
      - name: from
        in: query
        description: List no outcome below this.
        schema: {type: number}
      - name: to
        in: query
        description: List no outcome above this.
        schema: {type: number}
      - name: percentiles
        in: query
        description: The percentiles to find, such as 5,50,95.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: depth
        in: query
        description: Cut each explosion after this many extra dice, on purpose.
        schema: {type: integer}
      - name: simulate
        in: query
        description: Also estimate the answer from this many trials.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: solve
        in: query
        description: 'With false, only simulate: the exact answer is skipped, and is null.'
        schema: {type: boolean}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: format
        in: query
        description: The whole answer, or its columns as CSV.
        schema:
          type: string
          enum: [json, csv]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DiceAnswer'}
              example:
                expr: 2d4
                min: 2
                max: 8
                mean: 5.0
                variance: 2.5
                stddev: 1.5811388300841898
                median: 5
                mode: 5
                outcomes: [2, 3, 4, 5, 6, 7, 8]
                pmf: [0.0625, 0.125, 0.1875, 0.25, 0.1875, 0.125, 0.0625]
                omitted: 0.0
                warnings: []
                question:
                  columns: [pmf]
                  exact: false
                  expr: 2d4
            text/csv:
              schema: {$ref: '#/components/schemas/DiceAnswer'}
              example: "outcomes,pmf\r\n2,0.0625\r\n3,0.125\r\n4,0.1875\r\n5,0.25\r\n6,0.1875\r\n7,0.125\r\n8,0.0625\r\
                \n"
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Dice]
      summary: The distribution of a dice expression.
      description: Gives the mean, spread, median and mode of any expression whose result is a number, and each of its
        `outcomes` with its probability. That covers dice, cards (`draw`), pools (`count`, `nth`) and short programs (`let`,
        `if`). For the chance of one condition ask /v1/chance, and for labels or records /v1/joint.
      operationId: dice
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [expr]
              additionalProperties: false
              properties:
                expr: {description: 'The dice to roll, such as 3d6 or 4d6kh3+2.', $ref: '#/components/schemas/Expression'}
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                columns:
                  description: The columns to list, or none for the summary alone. The default is `["pmf"]`.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [pmf, at_most, at_least, log10_pmf, none]
                  - {type: string}
                from: {description: List no outcome below this., $ref: '#/components/schemas/Number'}
                to: {description: List no outcome above this., $ref: '#/components/schemas/Number'}
                percentiles:
                  description: The percentiles to find, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                depth: {description: 'Cut each explosion after this many extra dice, on purpose.', $ref: '#/components/schemas/Integer'}
                simulate: {description: Also estimate the answer from this many trials., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                solve: {description: 'With false, only simulate: the exact answer is skipped, and is null.', $ref: '#/components/schemas/Boolean'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example: {expr: 2d4}
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DiceAnswer'}
              example:
                expr: 2d4
                min: 2
                max: 8
                mean: 5.0
                variance: 2.5
                stddev: 1.5811388300841898
                median: 5
                mode: 5
                outcomes: [2, 3, 4, 5, 6, 7, 8]
                pmf: [0.0625, 0.125, 0.1875, 0.25, 0.1875, 0.125, 0.0625]
                omitted: 0.0
                warnings: []
                question:
                  columns: [pmf]
                  exact: false
                  expr: 2d4
            text/csv:
              schema: {$ref: '#/components/schemas/DiceAnswer'}
              example: "outcomes,pmf\r\n2,0.0625\r\n3,0.125\r\n4,0.1875\r\n5,0.25\r\n6,0.1875\r\n7,0.125\r\n8,0.0625\r\
                \n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/chance:
    get:
      tags: [Dice]
      summary: The probability that a condition on dice holds.
      description: 'Gives `probability`, its `complement` and `one_in`, right however far out in a tail. The last comparison
        is always of totals: `3d6>=11` asks for a total of 11 or more, and `count(5d10, 8, 10) >= 3` for three dice of
        8 or more.'
      operationId: get_chance
      parameters:
      - name: expr
        in: query
        description: The condition, such as 3d6>=11 or 9d4>6d6.
        schema: {type: string}
        required: true
        example: 3d6>=11
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: depth
        in: query
        description: Cut each explosion after this many extra dice, on purpose.
        schema: {type: integer}
      - name: simulate
        in: query
        description: Also estimate the answer from this many trials.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: solve
        in: query
        description: 'With false, only simulate: the exact answer is skipped, and is null.'
        schema: {type: boolean}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
        example: true
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ChanceAnswer'}
              example:
                expr: 3d6 >= 11
                probability: 0.5
                complement: 0.5
                one_in: 2.0
                log10: -0.3010299956639812
                warnings:
                - code: not_exact
                  message: 'Some exact values are null: log10 is irrational.'
                  fields: [log10]
                  reason: irrational
                exact: {probability: 1/2, complement: 1/2, one_in: '2', log10: null}
                question: {exact: true, expr: 3d6>=11}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Dice]
      summary: The probability that a condition on dice holds.
      description: 'Gives `probability`, its `complement` and `one_in`, right however far out in a tail. The last comparison
        is always of totals: `3d6>=11` asks for a total of 11 or more, and `count(5d10, 8, 10) >= 3` for three dice of
        8 or more.'
      operationId: chance
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [expr]
              additionalProperties: false
              properties:
                expr: {description: 'The condition, such as 3d6>=11 or 9d4>6d6.', $ref: '#/components/schemas/Expression'}
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                depth: {description: 'Cut each explosion after this many extra dice, on purpose.', $ref: '#/components/schemas/Integer'}
                simulate: {description: Also estimate the answer from this many trials., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                solve: {description: 'With false, only simulate: the exact answer is skipped, and is null.', $ref: '#/components/schemas/Boolean'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
            example: {expr: 3d6>=11, exact: true}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ChanceAnswer'}
              example:
                expr: 3d6 >= 11
                probability: 0.5
                complement: 0.5
                one_in: 2.0
                log10: -0.3010299956639812
                warnings:
                - code: not_exact
                  message: 'Some exact values are null: log10 is irrational.'
                  fields: [log10]
                  reason: irrational
                exact: {probability: 1/2, complement: 1/2, one_in: '2', log10: null}
                question: {exact: true, expr: 3d6>=11}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/joint:
    get:
      tags: [Dice]
      summary: The table of an expression that gives labels or records.
      description: 'Use it where the result is text in quotation marks, or a record of several values from one roll, such
        as `let p = 3d6; (high: nth(p, 1), sixes: count(p, 6))`. `outcomes` has a column for each field, and `pmf` has
        the probability of each row.'
      operationId: get_joint
      parameters:
      - name: expr
        in: query
        description: 'The dice to roll, such as 3d{(hit: 1):5, (crit: 1), ():2}.'
        schema: {type: string}
        required: true
        example: '2d{(hit: 1):5, (crit: 1), ():2}'
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: depth
        in: query
        description: Cut each explosion after this many extra dice, on purpose.
        schema: {type: integer}
      - name: simulate
        in: query
        description: Also estimate the answer from this many trials.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: solve
        in: query
        description: 'With false, only simulate: the exact answer is skipped, and is null.'
        schema: {type: boolean}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: format
        in: query
        description: The whole answer, or its columns as CSV.
        schema:
          type: string
          enum: [json, csv]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JointAnswer'}
              example:
                expr: '2d{(hit: 1):5, (crit: 1), ():2}'
                outcomes:
                  hit: [0, 0, 0, 1, 1, 2]
                  crit: [0, 1, 2, 0, 1, 0]
                pmf: [0.0625, 0.0625, 0.015625, 0.3125, 0.15625, 0.390625]
                means: {hit: 1.25, crit: 0.25}
                omitted: 0.0
                warnings: []
                question: {exact: false, expr: '2d{(hit: 1):5, (crit: 1), ():2}'}
            text/csv:
              schema: {$ref: '#/components/schemas/JointAnswer'}
              example: "hit,crit,pmf\r\n0,0,0.0625\r\n0,1,0.0625\r\n0,2,0.015625\r\n1,0,0.3125\r\n1,1,0.15625\r\n2,0,0.390625\r\
                \n"
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Dice]
      summary: The table of an expression that gives labels or records.
      description: 'Use it where the result is text in quotation marks, or a record of several values from one roll, such
        as `let p = 3d6; (high: nth(p, 1), sixes: count(p, 6))`. `outcomes` has a column for each field, and `pmf` has
        the probability of each row.'
      operationId: joint
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [expr]
              additionalProperties: false
              properties:
                expr: {description: 'The dice to roll, such as 3d{(hit: 1):5, (crit: 1), ():2}.', $ref: '#/components/schemas/Expression'}
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                depth: {description: 'Cut each explosion after this many extra dice, on purpose.', $ref: '#/components/schemas/Integer'}
                simulate: {description: Also estimate the answer from this many trials., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                solve: {description: 'With false, only simulate: the exact answer is skipped, and is null.', $ref: '#/components/schemas/Boolean'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example: {expr: '2d{(hit: 1):5, (crit: 1), ():2}'}
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JointAnswer'}
              example:
                expr: '2d{(hit: 1):5, (crit: 1), ():2}'
                outcomes:
                  hit: [0, 0, 0, 1, 1, 2]
                  crit: [0, 1, 2, 0, 1, 0]
                pmf: [0.0625, 0.0625, 0.015625, 0.3125, 0.15625, 0.390625]
                means: {hit: 1.25, crit: 0.25}
                omitted: 0.0
                warnings: []
                question: {exact: false, expr: '2d{(hit: 1):5, (crit: 1), ():2}'}
            text/csv:
              schema: {$ref: '#/components/schemas/JointAnswer'}
              example: "hit,crit,pmf\r\n0,0,0.0625\r\n0,1,0.0625\r\n0,2,0.015625\r\n1,0,0.3125\r\n1,1,0.15625\r\n2,0,0.390625\r\
                \n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/ruin:
    get:
      tags: [Wagers]
      summary: 'Gambler''s ruin: the chance of reaching a goal before going broke, and how long it takes.'
      description: 'Describe one round in one way: by `p`; by `roll` with `win_on` and `lose_on`; by `step`; or by `mean`
        and `sd`. A round stakes one unit of the purse unless `bet` says otherwise. `ends` has the chances of winning
        and of ruin, and `length` describes the number of rounds. With `horizon`, the answer is for one session.'
      operationId: get_ruin
      parameters:
      - name: start
        in: query
        description: The purse at the start, such as 100.
        schema: {type: number}
        required: true
        example: 12
      - name: goal
        in: query
        description: The purse that wins. Without one, the opponent is infinitely rich.
        schema: {type: number}
      - name: opponent
        in: query
        description: The opponent's purse, for a goal of start + opponent.
        schema: {type: number}
        example: 12
      - name: p
        in: query
        description: The chance of winning a round.
        schema: {type: string}
      - name: q
        in: query
        description: The chance of losing a round; 1 − p if left out. Any rest is a push.
        schema: {type: string}
      - name: roll
        in: query
        description: Dice that decide each round, such as 3d6.
        schema: {type: string}
        example: 3d6
      - name: win_on
        in: query
        description: The totals of the roll that win, such as 7,11.
        schema:
          type: array
          items: {type: number}
        explode: false
        example: [11]
      - name: lose_on
        in: query
        description: The totals that lose. Any other is a push.
        schema:
          type: array
          items: {type: number}
        explode: false
        example: [14]
      - name: step
        in: query
        description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
        schema: {type: string}
      - name: bet
        in: query
        description: The sum staked each round. A purse that cannot cover it is ruined.
        schema: {type: number}
      - name: pays
        in: query
        description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
        schema: {type: string}
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: mean
        in: query
        description: The mean gain of a round, under the Brownian model.
        schema: {type: number}
      - name: sd
        in: query
        description: The standard deviation of a round's gain, under the Brownian model.
        schema: {type: number}
      - name: horizon
        in: query
        description: 'Stop after this many rounds: the risk within one session.'
        schema: {type: number}
      - name: steps
        in: query
        description: Follow the game step by step, for this many steps.
        schema: {type: integer}
      - name: percentiles
        in: query
        description: Percentiles of the game's length, such as 5,50,95.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: simulate
        in: query
        description: Also play this many games.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: solve
        in: query
        description: 'With false, only simulate: the exact answer is skipped, and is null.'
        schema: {type: boolean}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuinAnswer'}
              example:
                ends: {win: 0.9991363163790151, ruin: 0.0008636836209848055}
                never_ends: 0.0
                length: {mean: 215.62688867573456, variance: 13207.82221787317, stddev: 114.92528972281588}
                warnings: []
                decisive_rounds: 41.92745057583728
                p: 0.125
                q: 0.06944444444444445
                decisive_p: 0.6428571428571429
                log10: {win: -0.0003752551048846661, ruin: -3.0636453163445574}
                question:
                  exact: false
                  start: 12
                  opponent: 12
                  roll: 3d6
                  win_on: [11]
                  lose_on: [14]
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Wagers]
      summary: 'Gambler''s ruin: the chance of reaching a goal before going broke, and how long it takes.'
      description: 'Describe one round in one way: by `p`; by `roll` with `win_on` and `lose_on`; by `step`; or by `mean`
        and `sd`. A round stakes one unit of the purse unless `bet` says otherwise. `ends` has the chances of winning
        and of ruin, and `length` describes the number of rounds. With `horizon`, the answer is for one session.'
      operationId: ruin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [start]
              additionalProperties: false
              properties:
                start: {description: 'The purse at the start, such as 100.', $ref: '#/components/schemas/Number'}
                goal: {description: 'The purse that wins. Without one, the opponent is infinitely rich.', $ref: '#/components/schemas/Number'}
                opponent: {description: 'The opponent''s purse, for a goal of start + opponent.', $ref: '#/components/schemas/Number'}
                p: {description: The chance of winning a round., $ref: '#/components/schemas/Probability'}
                q: {description: The chance of losing a round; 1 − p if left out. Any rest is a push., $ref: '#/components/schemas/Probability'}
                roll: {description: 'Dice that decide each round, such as 3d6.', $ref: '#/components/schemas/Expression'}
                win_on:
                  description: The totals of the roll that win, such as 7,11.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                lose_on:
                  description: The totals that lose. Any other is a push.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                step:
                  description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
                  anyOf:
                  - {type: string}
                  - type: array
                    items:
                      type: [number, string]
                bet: {description: The sum staked each round. A purse that cannot cover it is ruined., $ref: '#/components/schemas/Number'}
                pays:
                  description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
                  type: [number, string]
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                mean: {description: 'The mean gain of a round, under the Brownian model.', $ref: '#/components/schemas/Number'}
                sd: {description: 'The standard deviation of a round''s gain, under the Brownian model.', $ref: '#/components/schemas/Number'}
                horizon: {description: 'Stop after this many rounds: the risk within one session.', $ref: '#/components/schemas/Number'}
                steps: {description: 'Follow the game step by step, for this many steps.', $ref: '#/components/schemas/Integer'}
                percentiles:
                  description: Percentiles of the game's length, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                simulate: {description: Also play this many games., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                solve: {description: 'With false, only simulate: the exact answer is skipped, and is null.', $ref: '#/components/schemas/Boolean'}
            example:
              start: 12
              opponent: 12
              roll: 3d6
              win_on: [11]
              lose_on: [14]
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuinAnswer'}
              example:
                ends: {win: 0.9991363163790151, ruin: 0.0008636836209848055}
                never_ends: 0.0
                length: {mean: 215.62688867573456, variance: 13207.82221787317, stddev: 114.92528972281588}
                warnings: []
                decisive_rounds: 41.92745057583728
                p: 0.125
                q: 0.06944444444444445
                decisive_p: 0.6428571428571429
                log10: {win: -0.0003752551048846661, ruin: -3.0636453163445574}
                question:
                  exact: false
                  start: 12
                  opponent: 12
                  roll: 3d6
                  win_on: [11]
                  lose_on: [14]
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/ruin/table:
    get:
      tags: [Wagers]
      summary: Gambler's ruin from every start between 0 and the goal.
      description: Describe the round as for /v1/ruin. The answer has columns for the start, the chances of winning and
        of ruin, and the mean number of rounds.
      operationId: get_ruin_table
      parameters:
      - name: goal
        in: query
        description: The purse that wins, such as 100.
        schema: {type: integer}
        required: true
        example: 4
      - name: p
        in: query
        description: The chance of winning a round.
        schema: {type: string}
        example: 2/5
      - name: q
        in: query
        description: The chance of losing a round; 1 − p if left out. Any rest is a push.
        schema: {type: string}
      - name: roll
        in: query
        description: Dice that decide each round, such as 3d6.
        schema: {type: string}
      - name: win_on
        in: query
        description: The totals of the roll that win, such as 7,11.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: lose_on
        in: query
        description: The totals that lose. Any other is a push.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: step
        in: query
        description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
        schema: {type: string}
      - name: bet
        in: query
        description: The sum staked each round. A purse that cannot cover it is ruined.
        schema: {type: number}
      - name: pays
        in: query
        description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
        schema: {type: string}
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: mean
        in: query
        description: The mean gain of a round, under the Brownian model.
        schema: {type: number}
      - name: sd
        in: query
        description: The standard deviation of a round's gain, under the Brownian model.
        schema: {type: number}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: format
        in: query
        description: The whole answer, or its columns as CSV.
        schema:
          type: string
          enum: [json, csv]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuinTableAnswer'}
              example:
                start: [0, 1, 2, 3, 4]
                win: [0.0, 0.12307692307692308, 0.30769230769230765, 0.5846153846153845, 1.0]
                ruin: [1.0, 0.8769230769230769, 0.6923076923076923, 0.4153846153846154, 0.0]
                mean_length: [0.0, 2.5384615384615388, 3.846153846153847, 3.307692307692309, 0.0]
                warnings: []
                question: {exact: false, goal: 4, p: 0.4}
            text/csv:
              schema: {$ref: '#/components/schemas/RuinTableAnswer'}
              example: "start,win,ruin,mean_length\r\n0,0.0,1.0,0.0\r\n1,0.12307692307692308,0.8769230769230769,2.5384615384615388\r\
                \n2,0.30769230769230765,0.6923076923076923,3.846153846153847\r\n3,0.5846153846153845,0.4153846153846154,3.307692307692309\r\
                \n4,1.0,0.0,0.0\r\n"
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Wagers]
      summary: Gambler's ruin from every start between 0 and the goal.
      description: Describe the round as for /v1/ruin. The answer has columns for the start, the chances of winning and
        of ruin, and the mean number of rounds.
      operationId: ruin_table
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [goal]
              additionalProperties: false
              properties:
                goal: {description: 'The purse that wins, such as 100.', $ref: '#/components/schemas/Integer'}
                p: {description: The chance of winning a round., $ref: '#/components/schemas/Probability'}
                q: {description: The chance of losing a round; 1 − p if left out. Any rest is a push., $ref: '#/components/schemas/Probability'}
                roll: {description: 'Dice that decide each round, such as 3d6.', $ref: '#/components/schemas/Expression'}
                win_on:
                  description: The totals of the roll that win, such as 7,11.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                lose_on:
                  description: The totals that lose. Any other is a push.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                step:
                  description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
                  anyOf:
                  - {type: string}
                  - type: array
                    items:
                      type: [number, string]
                bet: {description: The sum staked each round. A purse that cannot cover it is ruined., $ref: '#/components/schemas/Number'}
                pays:
                  description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
                  type: [number, string]
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                mean: {description: 'The mean gain of a round, under the Brownian model.', $ref: '#/components/schemas/Number'}
                sd: {description: 'The standard deviation of a round''s gain, under the Brownian model.', $ref: '#/components/schemas/Number'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example: {goal: 4, p: 2/5}
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RuinTableAnswer'}
              example:
                start: [0, 1, 2, 3, 4]
                win: [0.0, 0.12307692307692308, 0.30769230769230765, 0.5846153846153845, 1.0]
                ruin: [1.0, 0.8769230769230769, 0.6923076923076923, 0.4153846153846154, 0.0]
                mean_length: [0.0, 2.5384615384615388, 3.846153846153847, 3.307692307692309, 0.0]
                warnings: []
                question: {exact: false, goal: 4, p: 0.4}
            text/csv:
              schema: {$ref: '#/components/schemas/RuinTableAnswer'}
              example: "start,win,ruin,mean_length\r\n0,0.0,1.0,0.0\r\n1,0.12307692307692308,0.8769230769230769,2.5384615384615388\r\
                \n2,0.30769230769230765,0.6923076923076923,3.846153846153847\r\n3,0.5846153846153845,0.4153846153846154,3.307692307692309\r\
                \n4,1.0,0.0,0.0\r\n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/ruin/bankroll:
    get:
      tags: [Wagers]
      summary: The least purse that keeps the chance of ruin within a risk.
      description: Describe the round as for /v1/ruin. `bankroll` is the purse, and `ruin` is the chance that it leaves.
        In a game that is not favourable, give a `goal` or a `horizon`, since ruin is otherwise certain.
      operationId: get_ruin_bankroll
      parameters:
      - name: risk
        in: query
        description: The largest chance of ruin to accept, such as 0.05.
        schema: {type: string}
        required: true
        example: 5%
      - name: goal
        in: query
        description: The purse that wins. Without one, the opponent is infinitely rich.
        schema: {type: number}
      - name: p
        in: query
        description: The chance of winning a round.
        schema: {type: string}
        example: 55%
      - name: q
        in: query
        description: The chance of losing a round; 1 − p if left out. Any rest is a push.
        schema: {type: string}
      - name: roll
        in: query
        description: Dice that decide each round, such as 3d6.
        schema: {type: string}
      - name: win_on
        in: query
        description: The totals of the roll that win, such as 7,11.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: lose_on
        in: query
        description: The totals that lose. Any other is a push.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: step
        in: query
        description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
        schema: {type: string}
      - name: bet
        in: query
        description: The sum staked each round. A purse that cannot cover it is ruined.
        schema: {type: number}
      - name: pays
        in: query
        description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
        schema: {type: string}
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: mean
        in: query
        description: The mean gain of a round, under the Brownian model.
        schema: {type: number}
      - name: sd
        in: query
        description: The standard deviation of a round's gain, under the Brownian model.
        schema: {type: number}
      - name: horizon
        in: query
        description: 'Stop after this many rounds: the risk within one session.'
        schema: {type: number}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BankrollAnswer'}
              example:
                bankroll: 15
                ruin: 0.04928870005907521
                warnings: []
                question: {exact: false, risk: 0.05, p: 0.55}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Wagers]
      summary: The least purse that keeps the chance of ruin within a risk.
      description: Describe the round as for /v1/ruin. `bankroll` is the purse, and `ruin` is the chance that it leaves.
        In a game that is not favourable, give a `goal` or a `horizon`, since ruin is otherwise certain.
      operationId: ruin_bankroll
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [risk]
              additionalProperties: false
              properties:
                risk: {description: 'The largest chance of ruin to accept, such as 0.05.', $ref: '#/components/schemas/Probability'}
                goal: {description: 'The purse that wins. Without one, the opponent is infinitely rich.', $ref: '#/components/schemas/Number'}
                p: {description: The chance of winning a round., $ref: '#/components/schemas/Probability'}
                q: {description: The chance of losing a round; 1 − p if left out. Any rest is a push., $ref: '#/components/schemas/Probability'}
                roll: {description: 'Dice that decide each round, such as 3d6.', $ref: '#/components/schemas/Expression'}
                win_on:
                  description: The totals of the roll that win, such as 7,11.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                lose_on:
                  description: The totals that lose. Any other is a push.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                step:
                  description: The net gain of a round, such as d{-1:37,35:1}; or a list of past results.
                  anyOf:
                  - {type: string}
                  - type: array
                    items:
                      type: [number, string]
                bet: {description: The sum staked each round. A purse that cannot cover it is ruined., $ref: '#/components/schemas/Number'}
                pays:
                  description: The net gain for each unit staked, such as 2, 3:2 or 10/11; 1 if left out.
                  type: [number, string]
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                mean: {description: 'The mean gain of a round, under the Brownian model.', $ref: '#/components/schemas/Number'}
                sd: {description: 'The standard deviation of a round''s gain, under the Brownian model.', $ref: '#/components/schemas/Number'}
                horizon: {description: 'Stop after this many rounds: the risk within one session.', $ref: '#/components/schemas/Number'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
            example: {risk: 5%, p: 55%}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BankrollAnswer'}
              example:
                bankroll: 15
                ruin: 0.04928870005907521
                warnings: []
                question: {exact: false, risk: 0.05, p: 0.55}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/death-roll:
    get:
      tags: [Wagers]
      summary: 'A death roll: each player rolls from 1 up to the previous roll, until someone rolls 1.'
      description: '`ends` has the chances that the player who rolls first wins and loses, `lose_by_seat` has each player''s
        chance of losing, and `length` describes the number of rolls.'
      operationId: get_death_roll
      parameters:
      - name: start
        in: query
        description: The top of the first roll, from 1 to 10^18.
        schema: {type: integer}
        required: true
        example: 100
      - name: players
        in: query
        description: How many take turns.
        schema: {type: integer, default: 2}
      - name: lose_on
        in: query
        description: A roll of this or less loses.
        schema: {type: integer, default: 1}
      - name: stake
        in: query
        description: What each of two players puts up.
        schema: {type: number}
        example: 10
      - name: steps
        in: query
        description: Follow the game step by step, for this many steps.
        schema: {type: integer}
      - name: percentiles
        in: query
        description: Percentiles of the game's length, such as 5,50,95.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: simulate
        in: query
        description: Also play this many games.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DeathRollAnswer'}
              example:
                ends: {win: 0.4999009900990099, lose: 0.5000990099009901}
                never_ends: 0.0
                length: {mean: 6.177377517639621, variance: 6.812261417824514, stddev: 2.6100309227717045}
                lose_by_seat: [0.5000990099009901, 0.4999009900990099]
                warnings: []
                edge: -0.00019801980198019803
                fair_stake: 0.9996040388041972
                expected_gain: -0.0019801980198019802
                question: {players: 2, lose_on: 1, exact: false, start: 100, stake: 10}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Wagers]
      summary: 'A death roll: each player rolls from 1 up to the previous roll, until someone rolls 1.'
      description: '`ends` has the chances that the player who rolls first wins and loses, `lose_by_seat` has each player''s
        chance of losing, and `length` describes the number of rolls.'
      operationId: death_roll
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [start]
              additionalProperties: false
              properties:
                start: {description: 'The top of the first roll, from 1 to 10^18.', $ref: '#/components/schemas/Integer'}
                players: {description: How many take turns. The default is `2`., $ref: '#/components/schemas/Integer'}
                lose_on: {description: A roll of this or less loses. The default is `1`., $ref: '#/components/schemas/Integer'}
                stake: {description: What each of two players puts up., $ref: '#/components/schemas/Number'}
                steps: {description: 'Follow the game step by step, for this many steps.', $ref: '#/components/schemas/Integer'}
                percentiles:
                  description: Percentiles of the game's length, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                simulate: {description: Also play this many games., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
            example: {start: 100, stake: 10}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DeathRollAnswer'}
              example:
                ends: {win: 0.4999009900990099, lose: 0.5000990099009901}
                never_ends: 0.0
                length: {mean: 6.177377517639621, variance: 6.812261417824514, stddev: 2.6100309227717045}
                lose_by_seat: [0.5000990099009901, 0.4999009900990099]
                warnings: []
                edge: -0.00019801980198019803
                fair_stake: 0.9996040388041972
                expected_gain: -0.0019801980198019802
                question: {players: 2, lose_on: 1, exact: false, start: 100, stake: 10}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/death-roll/table:
    get:
      tags: [Wagers]
      summary: Death rolls from a range of starts.
      description: The answer has columns for the start, the first player's chances of winning and of losing, and the
        mean number of rolls.
      operationId: get_death_roll_table
      parameters:
      - name: from
        in: query
        description: The first start to list.
        schema: {type: integer, default: 2}
      - name: to
        in: query
        description: The last start to list, such as 100.
        schema: {type: integer}
        required: true
        example: 4
      - name: players
        in: query
        description: How many take turns.
        schema: {type: integer, default: 2}
      - name: lose_on
        in: query
        description: A roll of this or less loses.
        schema: {type: integer, default: 1}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: format
        in: query
        description: The whole answer, or its columns as CSV.
        schema:
          type: string
          enum: [json, csv]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DeathRollTableAnswer'}
              example:
                start: [2, 3, 4]
                win: [0.3333333333333333, 0.4166666666666667, 0.45]
                lose: [0.6666666666666666, 0.5833333333333334, 0.55]
                mean_length: [2.0, 2.5, 2.833333333333333]
                warnings: []
                edge: [-0.3333333333333333, -0.16666666666666666, -0.1]
                question: {from: 2, players: 2, lose_on: 1, exact: false, to: 4}
            text/csv:
              schema: {$ref: '#/components/schemas/DeathRollTableAnswer'}
              example: "start,win,lose,mean_length,edge\r\n2,0.3333333333333333,0.6666666666666666,2.0,-0.3333333333333333\r\
                \n3,0.4166666666666667,0.5833333333333334,2.5,-0.16666666666666666\r\n4,0.45,0.55,2.833333333333333,-0.1\r\
                \n"
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Wagers]
      summary: Death rolls from a range of starts.
      description: The answer has columns for the start, the first player's chances of winning and of losing, and the
        mean number of rolls.
      operationId: death_roll_table
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [to]
              additionalProperties: false
              properties:
                from: {description: The first start to list. The default is `2`., $ref: '#/components/schemas/Integer'}
                to: {description: 'The last start to list, such as 100.', $ref: '#/components/schemas/Integer'}
                players: {description: How many take turns. The default is `2`., $ref: '#/components/schemas/Integer'}
                lose_on: {description: A roll of this or less loses. The default is `1`., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example: {to: 4}
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DeathRollTableAnswer'}
              example:
                start: [2, 3, 4]
                win: [0.3333333333333333, 0.4166666666666667, 0.45]
                lose: [0.6666666666666666, 0.5833333333333334, 0.55]
                mean_length: [2.0, 2.5, 2.833333333333333]
                warnings: []
                edge: [-0.3333333333333333, -0.16666666666666666, -0.1]
                question: {from: 2, players: 2, lose_on: 1, exact: false, to: 4}
            text/csv:
              schema: {$ref: '#/components/schemas/DeathRollTableAnswer'}
              example: "start,win,lose,mean_length,edge\r\n2,0.3333333333333333,0.6666666666666666,2.0,-0.3333333333333333\r\
                \n3,0.4166666666666667,0.5833333333333334,2.5,-0.16666666666666666\r\n4,0.45,0.55,2.833333333333333,-0.1\r\
                \n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/reroll-game:
    get:
      tags: [Games]
      summary: A game of re-rolling some of the dice until it is won or lost.
      description: With `largest-set` this is the hunt for a Yahtzee. `ends` has the chance of each way to end, and `length`
        describes the number of rolls. For any other rule, write the game for /v1/game.
      operationId: get_reroll_game
      parameters:
      - name: dice
        in: query
        description: The number of dice.
        schema: {type: integer}
        required: true
        example: 4
      - name: sides
        in: query
        description: The number of sides on each die.
        schema: {type: integer}
        required: true
        example: 4
      - name: rule
        in: query
        description: Re-roll the duplicates until all differ, or all but the largest set until all are alike.
        schema:
          type: string
          enum: [duplicates, largest-set]
          default: duplicates
      - name: include
        in: query
        description: Further parts of the answer.
        schema:
          type: array
          items:
            type: string
            enum: [from_state, limit, eigen, diagram, chain, by_end]
        explode: false
      - name: steps
        in: query
        description: Follow the game step by step, for this many steps.
        schema: {type: integer}
      - name: percentiles
        in: query
        description: Percentiles of the game's length, such as 5,50,95.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: simulate
        in: query
        description: Also play this many games.
        schema: {type: integer}
      - name: seed
        in: query
        description: The seed of the simulation; drawn and reported if left out.
        schema: {type: integer}
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
        example: true
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ChainAnswer'}
              example:
                ends: {win: 0.45, lose: 0.55}
                never_ends: 0.0
                length: {mean: 4.0, variance: 12.0, stddev: 3.4641016151377544}
                exact:
                  ends: {win: 9/20, lose: 11/20}
                  never_ends: '0'
                  length: {mean: '4', variance: '12', stddev: null}
                warnings:
                - code: not_exact
                  message: 'Some exact values are null: the standard deviation is irrational.'
                  fields: [length.stddev]
                  reason: irrational
                state_count: 5
                question: {rule: duplicates, exact: true, dice: 4, sides: 4}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Games]
      summary: A game of re-rolling some of the dice until it is won or lost.
      description: With `largest-set` this is the hunt for a Yahtzee. `ends` has the chance of each way to end, and `length`
        describes the number of rolls. For any other rule, write the game for /v1/game.
      operationId: reroll_game
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [dice, sides]
              additionalProperties: false
              properties:
                dice: {description: The number of dice., $ref: '#/components/schemas/Integer'}
                sides: {description: The number of sides on each die., $ref: '#/components/schemas/Integer'}
                rule:
                  description: Re-roll the duplicates until all differ, or all but the largest set until all are alike.
                    The default is `"duplicates"`.
                  type: string
                  enum: [duplicates, largest-set]
                include:
                  description: Further parts of the answer.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [from_state, limit, eigen, diagram, chain, by_end]
                  - {type: string}
                steps: {description: 'Follow the game step by step, for this many steps.', $ref: '#/components/schemas/Integer'}
                percentiles:
                  description: Percentiles of the game's length, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                simulate: {description: Also play this many games., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
            example: {dice: 4, sides: 4, exact: true}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ChainAnswer'}
              example:
                ends: {win: 0.45, lose: 0.55}
                never_ends: 0.0
                length: {mean: 4.0, variance: 12.0, stddev: 3.4641016151377544}
                exact:
                  ends: {win: 9/20, lose: 11/20}
                  never_ends: '0'
                  length: {mean: '4', variance: '12', stddev: null}
                warnings:
                - code: not_exact
                  message: 'Some exact values are null: the standard deviation is irrational.'
                  fields: [length.stddev]
                  reason: irrational
                state_count: 5
                question: {rule: duplicates, exact: true, dice: 4, sides: 4}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/chain:
    post:
      tags: [Games]
      summary: How a finite Markov chain ends, and how long it takes.
      description: 'Give the chain in one way: as `transitions`, as `matrix` with `states`, or as the text of a table
        in `csv`. A state with no way out is an end. `ends` has the chance of each, and `length` describes the number
        of steps. `include=limit` gives the long run of a chain that never ends.'
      operationId: chain
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: []
              additionalProperties: false
              properties:
                transitions:
                  description: For each state, the probability of each next state.
                  type: object
                  additionalProperties:
                    type: object
                    additionalProperties:
                      type: [number, string]
                states:
                  description: The names of the matrix's states, in order.
                  type: array
                  items:
                    type: [string, integer]
                matrix:
                  description: The transition matrix, as a list of rows.
                  type: array
                  items:
                    type: array
                    items:
                      type: [number, string]
                csv: {description: 'The text of a table: a matrix, or a list of from, to and probability.', type: string}
                orientation:
                  description: Which of the matrix's lines sum to 1.
                  type: string
                  enum: [rows, columns]
                normalize: {description: 'The entries are counts, or percentages without the sign.', $ref: '#/components/schemas/Boolean'}
                stop_at:
                  description: States to treat as ends, which gives the time to reach them.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Number'}
                  - {$ref: '#/components/schemas/Number'}
                start:
                  description: The first state's name, or the probability of each. Without it, what depends on it is null.
                  anyOf:
                  - {type: string}
                  - {type: integer}
                  - type: object
                    additionalProperties:
                      type: [number, string]
                include:
                  description: Further parts of the answer.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [from_state, limit, eigen, diagram, chain, by_end]
                  - {type: string}
                steps: {description: 'Follow the game step by step, for this many steps.', $ref: '#/components/schemas/Integer'}
                percentiles:
                  description: Percentiles of the game's length, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                simulate: {description: Also play this many games., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
            example:
              transitions:
                serve: {serve: 1/2, won: 3/10, lost: 1/5}
              start: serve
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/GivenChainAnswer'}
              example:
                ends: {won: 0.6, lost: 0.4}
                never_ends: 0.0
                length: {mean: 2.0, variance: 2.0, stddev: 1.4142135623730951}
                warnings: []
                state_count: 3
                question:
                  exact: false
                  transitions:
                    serve: {serve: 1/2, won: 3/10, lost: 1/5}
                  start: serve
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/game:
    post:
      tags: [Games]
      summary: A game from its rules, written in the dice language, and the best way to play it.
      description: The state is a few variables. At each step the game rolls `roll` and applies `next`, until a condition
        in `ends` holds or `horizon` steps have passed. The answer has the chance of each end, the game's `length`, and
        any `totals` and `report`. With `choose`, and `maximize` or `minimize`, it is for the best play, which `best`
        describes.
      operationId: game
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [start, next]
              additionalProperties: false
              properties:
                start:
                  description: 'Each variable at the start: a number, a label or a roll, such as {"hp": "2d6"}.'
                  type: object
                  additionalProperties:
                    type: [number, string]
                roll:
                  description: 'What is rolled once at each step, such as {"damage": "d6"}.'
                  type: object
                  additionalProperties:
                    type: [string, integer]
                next:
                  description: 'The variables after a step, such as {"hp": "hp - damage"}.'
                  type: object
                  additionalProperties:
                    type: [string, integer]
                ends:
                  description: 'The conditions that end the game, such as {"down": "hp <= 0"}.'
                  type: object
                  additionalProperties: {type: string}
                totals:
                  description: 'What is added up over the steps, such as {"gold": "100 * level"}.'
                  type: object
                  additionalProperties:
                    type: [string, integer]
                report:
                  description: 'What is asked of the variables when the game stops, such as {"left": "hp"}.'
                  type: object
                  additionalProperties:
                    type: [string, integer]
                horizon: {description: Stop the game after this many steps., $ref: '#/components/schemas/Integer'}
                choose:
                  description: 'The choices at each step, such as {"move": ["roll", "hold"]} or {"bet": "1..cash"}.'
                  type: object
                  additionalProperties:
                    anyOf:
                    - type: array
                      items:
                        type: [number, string]
                    - {type: string}
                maximize: {description: 'The aim of the choices: the name of an end, a total or a report, or length.',
                  type: string}
                minimize: {description: 'As maximize, for an aim that should be as small as possible.', type: string}
                opponent: {description: 'A condition on the variables. Where it holds, a player who wants the opposite
                    chooses.', $ref: '#/components/schemas/Expression'}
                defs: {description: 'Definitions for all the rules, such as "def hit = 2d6 + 4;".', type: string}
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                include:
                  description: Further parts of the answer.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [from_state, limit, eigen, diagram, chain, by_end, policy]
                  - {type: string}
                steps: {description: 'Follow the game step by step, for this many steps.', $ref: '#/components/schemas/Integer'}
                percentiles:
                  description: Percentiles of the game's length, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                simulate: {description: Also play this many games., $ref: '#/components/schemas/Integer'}
                seed: {description: The seed of the simulation; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                solve: {description: 'With false, only simulate: the exact answer is skipped, and is null.', $ref: '#/components/schemas/Boolean'}
            example:
              start: {hp: 3}
              roll: {save: d20+1, damage: d6}
              next: {hp: 'if(save >= 13, hp, hp - damage)'}
              ends: {down: hp <= 0}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RulesAnswer'}
              example:
                ends: {down: 1.0}
                never_ends: 0.0
                length: {mean: 2.4747474747474745, variance: 2.9711253953678187, stddev: 1.7236952733496194}
                warnings: []
                state_count: 9
                question:
                  exact: false
                  start: {hp: 3}
                  roll: {save: d20+1, damage: d6}
                  next: {hp: 'if(save >= 13, hp, hp - damage)'}
                  ends: {down: hp <= 0}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/roll:
    get:
      tags: [Dice]
      summary: Rolls of a dice expression, with their dice shown.
      description: Really rolls any expression. Each of `rolls` has its `result`, one line of Markdown `text` that a bot
        can post, and its `dice`, with those that were dropped, exploded or rolled again marked. Without a `seed`, every
        request gives new rolls, and the answer is never cached.
      operationId: get_roll
      parameters:
      - name: expr
        in: query
        description: The dice to roll, such as d20+5 or 4d6kh3.
        schema: {type: string}
        required: true
        example: 4d6kh3+2
      - name: vars
        in: query
        description: Named constants for the expressions, such as n=5,ac=15.
        schema: {type: string}
      - name: dialect
        in: query
        description: Whose reading of the notation to take.
        schema:
          type: string
          enum: [default, roll20, foundry, avrae]
      - name: depth
        in: query
        description: Cut each explosion after this many extra dice, on purpose.
        schema: {type: integer}
      - name: count
        in: query
        description: How many rolls to make; 1 if left out.
        schema: {type: integer}
      - name: seed
        in: query
        description: The same seed gives the same rolls; drawn and reported if left out.
        schema: {type: integer}
        example: 1
      - name: include
        in: query
        description: luck adds the chances of at least and at most each result.
        schema:
          type: array
          items:
            type: string
            enum: [luck]
        explode: false
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RollAnswer'}
              example:
                expr: 4d6kh3+2
                seed: 1
                rolls:
                - result: 17
                  text: '4d6kh3+2: [5, ~~3~~, 5, 5] → **17**'
                  terms: [4d6kh3]
                  dice:
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                  - {value: 3, kept: false, term: 0, exploded: false, rerolled: false}
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                warnings: []
                question: {expr: 4d6kh3+2, seed: 1}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Dice]
      summary: Rolls of a dice expression, with their dice shown.
      description: Really rolls any expression. Each of `rolls` has its `result`, one line of Markdown `text` that a bot
        can post, and its `dice`, with those that were dropped, exploded or rolled again marked. Without a `seed`, every
        request gives new rolls, and the answer is never cached.
      operationId: roll
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [expr]
              additionalProperties: false
              properties:
                expr: {description: 'The dice to roll, such as d20+5 or 4d6kh3.', $ref: '#/components/schemas/Expression'}
                vars:
                  description: Named constants for the expressions, such as n=5,ac=15.
                  anyOf:
                  - type: object
                    additionalProperties:
                      type: [number, string]
                  - {type: string}
                dialect:
                  description: Whose reading of the notation to take.
                  type: string
                  enum: [default, roll20, foundry, avrae]
                depth: {description: 'Cut each explosion after this many extra dice, on purpose.', $ref: '#/components/schemas/Integer'}
                count: {description: How many rolls to make; 1 if left out., $ref: '#/components/schemas/Integer'}
                seed: {description: The same seed gives the same rolls; drawn and reported if left out., $ref: '#/components/schemas/Integer'}
                include:
                  description: luck adds the chances of at least and at most each result.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [luck]
                  - {type: string}
            example: {expr: 4d6kh3+2, seed: 1}
      responses:
        '200':
          description: The answer.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RollAnswer'}
              example:
                expr: 4d6kh3+2
                seed: 1
                rolls:
                - result: 17
                  text: '4d6kh3+2: [5, ~~3~~, 5, 5] → **17**'
                  terms: [4d6kh3]
                  dice:
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                  - {value: 3, kept: false, term: 0, exploded: false, rerolled: false}
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                  - {value: 5, kept: true, term: 0, exploded: false, rerolled: false}
                warnings: []
                question: {expr: 4d6kh3+2, seed: 1}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/anydice:
    get:
      tags: [Dice]
      summary: The outputs of a program in AnyDice's language.
      description: Runs a program as anydice.com would, with its sequences, variables, loops and functions. Send it as
        `program`, or as the whole body. Each of `outputs` has its `name` and the fields of a `/v1/dice` answer. AnyDice's
        limits on explosions and recursion are kept, with a warning when one cuts something off.
      operationId: get_anydice
      parameters:
      - name: program
        in: query
        description: The program, such as output [highest 3 of 4d6].
        schema: {type: string}
        required: true
        example: output [highest 1 of 2d4] named "advantage"
      - name: columns
        in: query
        description: The columns to list, or none for the summary alone.
        schema:
          type: array
          items:
            type: string
            enum: [pmf, at_most, at_least, log10_pmf, none]
          default: [pmf]
        explode: false
      - name: percentiles
        in: query
        description: The percentiles to find, such as 5,50,95.
        schema:
          type: array
          items: {type: number}
        explode: false
      - name: exact
        in: query
        description: Also give each rational value as a fraction.
        schema: {type: boolean, default: false}
      - name: format
        in: query
        description: The whole answer, or its columns as CSV.
        schema:
          type: string
          enum: [json, csv]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AnyDiceAnswer'}
              example:
                outputs:
                - name: advantage
                  min: 1
                  max: 4
                  mean: 3.125
                  variance: 0.859375
                  stddev: 0.9270248108869579
                  median: 3
                  mode: 4
                  outcomes: [1, 2, 3, 4]
                  omitted: 0.0
                  pmf: [0.0625, 0.1875, 0.31249999999999994, 0.4375]
                  warnings: []
                warnings: []
                question:
                  columns: [pmf]
                  exact: false
                  program: output [highest 1 of 2d4] named "advantage"
            text/csv:
              schema: {$ref: '#/components/schemas/AnyDiceAnswer'}
              example: "name,outcomes,pmf\r\nadvantage,1,0.0625\r\nadvantage,2,0.1875\r\nadvantage,3,0.31249999999999994\r\
                \nadvantage,4,0.4375\r\n"
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
    post:
      tags: [Dice]
      summary: The outputs of a program in AnyDice's language.
      description: Runs a program as anydice.com would, with its sequences, variables, loops and functions. Send it as
        `program`, or as the whole body. Each of `outputs` has its `name` and the fields of a `/v1/dice` answer. AnyDice's
        limits on explosions and recursion are kept, with a warning when one cuts something off.
      operationId: anydice
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [program]
              additionalProperties: false
              properties:
                program: {description: 'The program, such as output [highest 3 of 4d6].', type: string}
                columns:
                  description: The columns to list, or none for the summary alone. The default is `["pmf"]`.
                  anyOf:
                  - type: array
                    items:
                      type: string
                      enum: [pmf, at_most, at_least, log10_pmf, none]
                  - {type: string}
                percentiles:
                  description: The percentiles to find, such as 5,50,95.
                  anyOf:
                  - type: array
                    items: {$ref: '#/components/schemas/Percentile'}
                  - {$ref: '#/components/schemas/Percentile'}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example: {program: 'output [highest 1 of 2d4] named "advantage"'}
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AnyDiceAnswer'}
              example:
                outputs:
                - name: advantage
                  min: 1
                  max: 4
                  mean: 3.125
                  variance: 0.859375
                  stddev: 0.9270248108869579
                  median: 3
                  mode: 4
                  outcomes: [1, 2, 3, 4]
                  omitted: 0.0
                  pmf: [0.0625, 0.1875, 0.31249999999999994, 0.4375]
                  warnings: []
                warnings: []
                question:
                  columns: [pmf]
                  exact: false
                  program: output [highest 1 of 2d4] named "advantage"
            text/csv:
              schema: {$ref: '#/components/schemas/AnyDiceAnswer'}
              example: "name,outcomes,pmf\r\nadvantage,1,0.0625\r\nadvantage,2,0.1875\r\nadvantage,3,0.31249999999999994\r\
                \nadvantage,4,0.4375\r\n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/sweep:
    post:
      tags: [Operations]
      summary: Any question over a range of values, as one table.
      description: Asks `route` for every combination of the values in `over`. A name there is a parameter of the route,
        or a constant that its expressions read. `columns` has a list for each name and each of `fields`. The fields `pmf`,
        `at_least` and `at_most` give a column for each outcome, such as `at_least[3]`.
      operationId: sweep
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [route, over]
              additionalProperties: false
              properties:
                route: {description: 'The route to ask, such as /v1/dice.', type: string}
                params: {description: The parameters that every row shares., type: object, additionalProperties: true}
                over:
                  description: 'The values of some parameters or vars, such as {"ac": "10..25"}.'
                  type: object
                  additionalProperties:
                    anyOf:
                    - type: array
                      items:
                        type: [number, string]
                    - {type: string}
                fields:
                  description: The values to report, as dotted paths such as length.mean. Each route has a default.
                  anyOf:
                  - type: array
                    items: {type: string}
                  - {type: string}
                exact: {description: Also give each rational value as a fraction. The default is `false`., $ref: '#/components/schemas/Boolean'}
                format:
                  description: The whole answer, or its columns as CSV.
                  type: string
                  enum: [json, csv]
            example:
              route: /v1/dice
              over:
                expr: [3d6, 4d6kh3]
      responses:
        '200':
          description: The answer; with `format=csv`, its columns as text.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
            Oddsmith-Warnings: {$ref: '#/components/headers/Warnings'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SweepAnswer'}
              example:
                columns:
                  expr: [3d6, 4d6kh3]
                  mean: [10.5, 12.2445987654321]
                  stddev: [2.958039891549808, 2.846844445311501]
                warnings: []
                question:
                  exact: false
                  route: /v1/dice
                  over:
                    expr: [3d6, 4d6kh3]
            text/csv:
              schema: {$ref: '#/components/schemas/SweepAnswer'}
              example: "expr,mean,stddev\r\n3d6,10.5,2.958039891549808\r\n4d6kh3,12.2445987654321,2.846844445311501\r\n"
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/batch:
    post:
      tags: [Operations]
      summary: Many questions at once, under one budget. A bad one fails alone.
      description: Each of `requests` has a `route` and its `params`. The results come in the same order, each with the
        status and the body that it would have had alone.
      operationId: batch
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [requests]
              additionalProperties: false
              properties:
                requests:
                  type: array
                  items: {$ref: '#/components/schemas/BatchRequest'}
            example:
              requests:
              - route: /v1/chance
                params: {expr: 3d6>=11, exact: true}
              - route: /v1/ruin/bankroll
                params: {risk: 5%, p: 55%}
      responses:
        '200':
          description: A result for each request, in order.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BatchAnswer'}
              example:
                results:
                - status: 200
                  body:
                    expr: 3d6 >= 11
                    probability: 0.5
                    complement: 0.5
                    one_in: 2.0
                    log10: -0.3010299956639812
                    warnings:
                    - code: not_exact
                      message: 'Some exact values are null: log10 is irrational.'
                      fields: [log10]
                      reason: irrational
                    exact: {probability: 1/2, complement: 1/2, one_in: '2', log10: null}
                    question: {exact: true, expr: 3d6>=11}
                - status: 200
                  body:
                    bankroll: 15
                    ruin: 0.04928870005907521
                    warnings: []
                    question: {exact: false, risk: 0.05, p: 0.55}
                warnings: []
        '400': {$ref: '#/components/responses/Malformed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /v1/limits:
    get:
      tags: [Operations]
      operationId: limits
      summary: The limits in force.
      description: A refusal with the code `too_expensive` names one of these.
      responses:
        '200':
          description: Each limit, by name. The setting ODDSMITH_MAX_<NAME> changes it.
          content:
            application/json:
              schema:
                type: object
                required: [cpu_seconds, body_bytes, batch_items]
                additionalProperties: {type: number}
              example: {cpu_seconds: 5.0, body_bytes: 4194304, batch_items: 10000, outcomes: 2000000}
        default: {$ref: '#/components/responses/OtherProblem'}
  /healthz:
    get:
      tags: [Operations]
      operationId: health
      summary: Whether the server is alive.
      description: For a liveness probe. It never waits behind heavy questions.
      responses:
        '200':
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                properties:
                  status: {const: ok}
                  version: {type: string}
              example: {status: ok, version: 1.2.0}
        default: {$ref: '#/components/responses/OtherProblem'}
  /readyz:
    get:
      tags: [Operations]
      operationId: readiness
      summary: Whether the server should be sent traffic.
      description: For a readiness probe. It gives 503 from the moment that the server is told to stop.
      responses:
        '200':
          description: It should.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {const: ready}
              example: {status: ready}
        '503': {$ref: '#/components/responses/Unavailable'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /metrics:
    get:
      tags: [Operations]
      operationId: metrics
      summary: Prometheus metrics, summed over the workers.
      description: Requests, latencies, refusals, helpers and queues. A proxy should keep this route private.
      responses:
        '200':
          description: The metrics.
          content:
            text/plain:
              schema: {type: string}
              example: '# TYPE oddsmith_requests_total counter'
        default: {$ref: '#/components/responses/OtherProblem'}
  /openapi.yaml:
    get:
      tags: [Operations]
      operationId: specification
      summary: This document.
      description: The OpenAPI description, in YAML.
      responses:
        '200': {description: 'The document, as `application/yaml`.'}
        default: {$ref: '#/components/responses/OtherProblem'}
  /openapi.json:
    get:
      tags: [Operations]
      operationId: specification_json
      summary: This document as JSON.
      description: The same OpenAPI description, for tools that do not read YAML.
      responses:
        '200':
          description: The document.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
              example: {openapi: 3.1.0}
        default: {$ref: '#/components/responses/OtherProblem'}
  /llms.txt:
    get:
      tags: [Operations]
      operationId: language_reference
      summary: The dice language and the rules of games, on one page.
      description: The reference that stands at the head of this document, as Markdown for a program or an AI agent.
      responses:
        '200':
          description: The reference.
          content:
            text/plain:
              schema: {type: string}
              example: '# Oddsmith'
        default: {$ref: '#/components/responses/OtherProblem'}
  /docs:
    get:
      tags: [Operations]
      operationId: docs
      summary: This document as a page, which works offline.
      description: Swagger UI, from which each route can be tried.
      responses:
        '200':
          description: The page.
          content:
            text/html:
              schema: {type: string}
              example: <html lang="en">
        default: {$ref: '#/components/responses/OtherProblem'}
  /:
    get:
      tags: [Operations]
      operationId: page
      summary: The web page.
      description: Forms and charts for every question. It calls this API as any client does.
      responses:
        '200':
          description: The page.
          content:
            text/html:
              schema: {type: string}
              example: <html lang="en">
        default: {$ref: '#/components/responses/OtherProblem'}
