// The parts of a game's answer that ruin and the other games both show.

import { ask, request } from "../api.js";
import { number, oneIn, percent } from "../format.js";
import { figure } from "./card.js";

const MOST_ENDS = 12;
const MOST_AUTOMATIC_STEPS = 5000;
// How far to follow a game that has no mean length.
const ENDLESS = { round: 4000, step: 100 };

/** The likeliest ends, as [name, colour], in the answer's own order. */
export function shownEnds({ ends }) {
  const names = Object.keys(ends);
  const likeliest = names.toSorted((a, b) => ends[b] - ends[a]).slice(0, MOST_ENDS);
  return names.filter((name) => likeliest.includes(name)).map((name, colour) => [name, colour]);
}

export function gameTiles(answer, unit, exact) {
  const { ends, never_ends: never, length } = answer;
  const proper = (text) => (text?.includes("/") ? text : null);
  const chance = (label, colour, value, text) => ({
    label,
    colour,
    value: percent(value, 6),
    exact: proper(text),
    note: oneIn(value),
  });
  return [
    ...shownEnds(answer).map(([name, colour]) => chance(name, colour, ends[name], exact?.ends[name])),
    never > 0 && chance("never ends", "rest", never, exact?.never_ends),
    {
      label: `${unit}s, on average`,
      value: length.mean === null ? "∞" : number(length.mean, 5),
      exact: proper(exact?.length.mean),
      note: length.stddev !== null && `std. dev. ${number(length.stddev, 4)}`,
    },
  ];
}

/** How the game unfolds: for `steps` steps or, if that is blank, until most games are over. */
export async function unfolding({ title, asked, answer, steps, unit, signal }) {
  const { mean, stddev } = answer.length;
  const enough =
    mean === null ? ENDLESS[unit] : Math.min(Math.ceil(mean + 3.5 * stddev) + 1, MOST_AUTOMATIC_STEPS);
  const stepped = request(asked.route, { ...asked.params, steps: steps || enough });
  const { ends, playing } = (await ask(stepped, signal)).by_step;
  return figure({
    id: `by-${unit}`,
    title,
    requests: [stepped],
    note:
      !steps &&
      enough === MOST_AUTOMATIC_STEPS &&
      `These are the first ${number(enough)} ${unit}s. To see more, give a number of ${unit}s to follow.`,
    x: { label: unit === "round" ? "Rounds played" : "Steps taken", values: playing.map((_, step) => step) },
    y: { label: "Chance by then" },
    series: [
      ...shownEnds(answer)
        .filter(([name]) => answer.ends[name] > 0)
        .map(([label, colour]) => ({
          label,
          colour,
          values: ends[label],
          format: percent,
          style: "area",
        })),
      { label: "still playing", colour: "rest", values: playing, format: percent, style: "dashed" },
    ],
  });
}

/** At most `count` evenly spaced whole numbers, from `low` to `high`. */
export function spread(low, high, count) {
  const places = Array.from({ length: count }, (_, place) =>
    Math.round(low + ((high - low) * place) / (count - 1)),
  );
  return [...new Set(places)];
}
