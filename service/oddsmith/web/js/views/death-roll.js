// Death roll: who has the edge, the exact curve with simulated games over it, and a game to play.

import { ask, askAll, batch, request } from "../api.js";
import { el } from "../dom.js";
import { number, percent, toNumber } from "../format.js";
import { card, figure, tiles, unlessRefused } from "../parts/card.js";
import { spread } from "../parts/game.js";
import { warnings } from "../parts/notices.js";
import { Duel } from "./duel.js";

const SIMULATED_STARTS = 20;
const SMALLEST_START = 2;
let duel;

function setUp(section) {
  duel = new Duel(section.querySelector(".duel"));
  const form = section.querySelector("form");
  form.querySelector(".again").onclick = () => {
    form.elements.seed.value = crypto.getRandomValues(new Uint32Array(1))[0];
    form.dispatchEvent(new Event("input"));
  };
}

async function draw({ fields, signal }) {
  const asked = request("/v1/death-roll", { start: fields.start, stake: fields.stake || 1 });
  const [answer, smallest] = await askAll(
    [asked, request("/v1/death-roll", { start: SMALLEST_START })],
    signal,
  );
  const start = BigInt(answer.question.start);
  duel.offer({ start, stake: toNumber(answer.question.stake), opening: answer });
  // The edge is tiny from a large start: show as many digits as it takes to see it.
  const digits = Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(answer.edge))), 4), 14);
  const figures = [
    { label: "first roller wins", colour: 0, value: percent(answer.ends.win, digits) },
    { label: "second roller wins", colour: 1, value: percent(answer.ends.lose, digits) },
    { label: "first roller's mean gain", value: number(answer.expected_gain, 3), note: "gold a game" },
    { label: "rolls, on average", value: number(answer.length.mean, 4) },
  ];
  return [
    warnings(answer),
    card({ requests: [asked] }, verdict(start, answer, smallest), tiles(figures)),
    await unlessRefused("Chance of winning, by starting roll", (title) => curve(title, fields, signal)),
  ];
}

function verdict(start, answer, smallest) {
  const part = (question, short, reason) =>
    el("div", {}, el("h2", {}, question), el("strong", {}, short), el("p", {}, reason));
  return el(
    "div",
    { class: "verdict" },
    part(
      "First or second?",
      "Go second.",
      `The first roller takes the first risk. From ${number(start)}, going second is worth` +
        ` ${percent(-answer.edge, 3)} of the stake in each game.`,
    ),
    part(
      "Large or small?",
      "Small, if you go second.",
      `From ${SMALLEST_START} you win ${percent(smallest.ends.lose, 3)} of games. If you must go first, start large:` +
        " the edge all but vanishes.",
    ),
  );
}

async function curve(title, { to, simulate, seed }, signal) {
  const asked = request("/v1/death-roll/table", { to });
  const exact = await ask(asked, signal);
  const starts = simulate ? spread(exact.start[0], exact.start.at(-1), SIMULATED_STARTS) : [];
  const games = starts.map((start, place) =>
    request("/v1/death-roll", { start, simulate, seed: Number(seed) + place }),
  );
  const played = games.length ? await askAll(games, signal) : [];
  const simulated = new Map(played.map((answer, place) => [starts[place], answer.simulation.ends]));
  const players = [
    ["first roller", "win"],
    ["second roller", "lose"],
  ];
  const lines = players.map(([label, end], colour) => ({
    label,
    colour,
    values: exact[end],
    format: percent,
    style: "line",
  }));
  const points = players.map(([label, end], colour) => ({
    label: `${label}, simulated`,
    colour,
    values: exact.start.map((start) => simulated.get(start)?.[end] ?? null),
    format: percent,
    style: "points",
  }));
  return figure({
    id: "death-roll",
    title,
    requests: games.length ? [asked, batch(games)] : [asked],
    x: { label: "Starting roll", values: exact.start },
    y: { label: "Chance of winning", fromZero: false },
    series: games.length ? [...lines, ...points] : lines,
  });
}

export default { name: "death-roll", setUp, draw };
