"""The questions that are answered by solving a chain."""

from oddsmith.questions import kinds
from oddsmith.questions.declaration import Parameter, Question
from oddsmith.questions.dice import DIALECT
from oddsmith.questions.games import GAME_PARAMETERS

_INCLUDE = Parameter(
    "include",
    kinds.list_of(kinds.choice("from_state", "limit", "eigen", "diagram", "chain")),
    "Further parts of the answer.",
)

REROLL_GAME = Question(
    "/v1/reroll-game",
    "A game of re-rolling some of the dice until it is won or lost.",
    "oddsmith.games.reroll:reroll_game",
    (
        Parameter("dice", kinds.INTEGER, "The number of dice.", required=True),
        Parameter("sides", kinds.INTEGER, "The number of sides on each die.", required=True),
        Parameter(
            "rule",
            kinds.choice("duplicates", "largest-set"),
            "Re-roll the duplicates until all differ, or all but the largest set until all are alike.",
            default="duplicates",
        ),
        _INCLUDE,
        *GAME_PARAMETERS,
    ),
)

CHAIN = Question(
    "/v1/chain",
    "How a finite Markov chain ends, and how long it takes.",
    "oddsmith.games.chains.question:chain",
    (
        Parameter("transitions", kinds.STRUCTURE, "For each state, the probability of each next state."),
        Parameter("states", kinds.STRUCTURE, "The names of the matrix's states, in order."),
        Parameter("matrix", kinds.STRUCTURE, "The transition matrix, as a list of rows."),
        Parameter("orientation", kinds.choice("rows", "columns"), "Which of the matrix's lines sum to 1."),
        Parameter(
            "start", kinds.STRUCTURE, "The first state's name, or the probability of each.", required=True
        ),
        _INCLUDE,
        *GAME_PARAMETERS,
    ),
    post_only=True,
)

GAME = Question(
    "/v1/game",
    "A game from its rules, written in the dice language.",
    "oddsmith.games.rules.question:game",
    (
        Parameter(
            "start", kinds.STRUCTURE, 'The state variables at the start, such as {"hp": 3}.', required=True
        ),
        Parameter("roll", kinds.STRUCTURE, 'What is rolled once at each step, such as {"damage": "d6"}.'),
        Parameter(
            "next",
            kinds.STRUCTURE,
            'The variables after a step, such as {"hp": "hp - damage"}.',
            required=True,
        ),
        Parameter("ends", kinds.STRUCTURE, 'The conditions that end the game, such as {"down": "hp <= 0"}.'),
        DIALECT,
        _INCLUDE,
        *GAME_PARAMETERS,
    ),
    post_only=True,
)

QUESTIONS = (REROLL_GAME, CHAIN, GAME)
