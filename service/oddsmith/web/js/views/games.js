// Games: re-roll games, and any game from its rules.

import { Refusal, ask, askAll, orRefusal, request } from "../api.js";
import { number, percent } from "../format.js";
import { card, figure, tiles, unlessRefused } from "../parts/card.js";
import { diagram, movesOf } from "../parts/diagram.js";
import { gameTiles, shownEnds, unfolding } from "../parts/game.js";
import { warnings } from "../parts/notices.js";

const SECTIONS = ["start", "roll", "next", "ends"];
const BLANK_OR_COMMENT = /^\s*(#|$)/;
const MOST_STATES_DRAWN = 16;
const MOST_STATES_EXACT = 200;

const rules = (start, roll, next, ends) => ({ kind: "rules", start, roll, next, ends });
const presets = {
  "Four d4": { kind: "reroll", dice: 4, sides: 4, rule: "duplicates" },
  Yahtzee: { kind: "reroll", dice: 5, sides: 6, rule: "largest-set" },
  Craps: rules(
    "point: 0",
    "r: 2d6",
    "point: if(point == 0, table(r, {7: 99, 11: 99, 2: -1, 3: -1, 12: -1}, r), if(r == point, 99, if(r == 7, -1, point)))",
    "win: point == 99\nlose: point == -1",
  ),
  Risk: rules(
    "a: 10\nb: 10",
    "x: (min(a, 3))d6\ny: (min(b, 2))d6\nkills: (nth(x,1) > nth(y,1)) + (min(a, b) >= 2 and nth(x,2) > nth(y,2))",
    "a: a - min(a, b, 2) + kills\nb: b - kills",
    "taken: b == 0\nheld: a == 0",
  ),
  "Chutes and Ladders": rules(
    "at: 0",
    "spot: at + d6",
    "at: if(spot > 100, at, table(spot, {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100," +
      " 16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}, spot))",
    "home: at == 100",
  ),
  "Bold play": rules(
    "cash: 3",
    "",
    "cash: cash + min(cash, 10 - cash) * d{1:18, -1:19}",
    "win: cash == 10\nruin: cash == 0",
  ),
  "Five heads running": rules("run: 0", "", "run: if(d2 == 1, run + 1, 0)", "streak: run == 5"),
};

async function draw({ fields, signal }) {
  const { kind, steps, ...given } = fields;
  const asked = kind === "rules" ? request("/v1/game", readRules(given)) : request("/v1/reroll-game", given);
  const answer = await orRefusal(ask(asked, signal));
  if (answer instanceof Refusal) {
    const [section, name] = answer.problem.parameter?.split(".") ?? [];
    throw new Refusal({ ...answer.problem, text: asked.params[section]?.[name] });
  }
  const also = (params) => request(asked.route, { ...asked.params, ...params });
  const small = answer.state_count <= MOST_STATES_EXACT;
  const [fractions, ...cards] = await Promise.all([
    small && orRefusal(ask(also({ exact: true }), signal)),
    unlessRefused("Step by step", (title) =>
      unfolding({ title, asked, answer, steps, unit: "step", signal }),
    ),
    answer.state_count <= MOST_STATES_DRAWN &&
      unlessRefused("State diagram", (title) =>
        states(title, also({ include: "chain,from_state", exact: true }), signal),
      ),
  ]);
  const size = {
    label: "states",
    value: number(answer.state_count),
    note: answer.state_count > MOST_STATES_DRAWN && "too many to draw",
  };
  const figures = tiles([...gameTiles(answer, "step", fractions.exact), size]);
  return [
    warnings(answer),
    card({ requests: [fractions.exact ? also({ exact: true }) : asked] }, figures),
    cards,
  ];
}

/** The editor's fields as a body for /v1/game. */
function readRules(fields) {
  return Object.fromEntries(
    SECTIONS.map((section) => [section, fields[section] && readLines(fields[section], section)]),
  );
}

function readLines(text, section) {
  const entries = new Map();
  for (const line of text.split(/\r?\n/).filter((line) => !BLANK_OR_COMMENT.test(line))) {
    const [, name, value] = line.match(/^\s*([^:=(){}]+?)\s*(?::|=(?!=))\s*(.*)$/) ?? [];
    if (!name)
      throw new Refusal({
        parameter: section,
        detail: `Write each line as “name: value”; “${line}” has no name.`,
      });
    if (entries.has(name))
      throw new Refusal({ parameter: section, detail: `“${name}” has two lines. Keep one.` });
    entries.set(name, value);
  }
  return Object.fromEntries(entries);
}

async function states(title, asked, signal) {
  const answer = await ask(asked, signal);
  const moves = movesOf(answer.chain);
  const column = (key) => moves.map((move) => move[key]);
  return (
    answer.length.mean !== 0 &&
    figure({
      id: "moves",
      title,
      requests: [asked],
      picture: await diagram(moves, answer.chain.start, await endStates(asked, answer, signal)),
      columns: [
        { label: "From", values: column("from"), format: String },
        { label: "To", values: column("to"), format: String },
        { label: "Chance", values: column("chance"), exact: column("exact"), format: percent },
      ],
    })
  );
}

/** For each state in which the game is over, its label and its end's colour. */
async function endStates(asked, answer, signal) {
  const colours = new Map(shownEnds(answer));
  const names = Object.keys(answer.chain.transitions).filter(
    (name) => !Object.hasOwn(answer.from_state, name),
  );
  if (asked.route !== "/v1/game")
    return new Map(names.map((name) => [name, { label: name, colour: colours.get(name) }]));
  // Rules name a state by its variables. A game that starts there tells which end it is.
  const variables = (name) => Object.fromEntries(name.split(/[, ]+/).map((pair) => pair.split("=")));
  const from = (name) =>
    request(asked.route, { ...asked.params, start: variables(name), include: null, exact: null });
  const games = await askAll(names.map(from), signal);
  return new Map(
    names.map((name, place) => {
      const [end] = Object.entries(games[place].ends).find(([, chance]) => chance === 1);
      return [name, { label: `${end}: ${name}`, colour: colours.get(end) ?? "rest" }];
    }),
  );
}

export default { name: "games", presets, draw };
