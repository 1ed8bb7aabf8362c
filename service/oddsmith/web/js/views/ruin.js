// Gambler's ruin: who wins, from which stake, how soon, and the bankroll that a risk calls for.

import { ask, askAll, batch, request } from "../api.js";
import { number, percent, toNumber } from "../format.js";
import { card, figure, tiles, unlessRefused } from "../parts/card.js";
import { gameTiles, spread, unfolding } from "../parts/game.js";
import { warnings } from "../parts/notices.js";

const LARGEST_TABLE = 2000;
const SAMPLED_STAKES = 41;

const presets = {
  "Huygens's game": { kind: "dice", start: 12, goal: 24, roll: "3d6", win_on: 11, lose_on: 14 },
  "Red at roulette": { kind: "chance", start: 20, goal: 40, p: "18/37" },
  "A fair coin": { kind: "chance", start: 10, goal: 50, p: "1/2" },
  "Blackjack with an edge": { kind: "chance", start: 50, goal: "", p: "46.5%", q: "45%" },
  "Win 2 or lose 1": { kind: "payouts", start: 3, goal: 20, step: "d{2,-1}" },
  "Poker bankroll": { kind: "drift", start: 15000, goal: "", mean: 30, sd: 600 },
};

async function draw({ fields, signal }) {
  const { kind, start, risk, steps, ...game } = fields;
  const asked = request("/v1/ruin", { start, ...game });
  const answer = await ask(asked, signal);
  const stepwise = kind !== "drift";
  const cards = await Promise.all([
    risk &&
      unlessRefused("Bankroll", (title) =>
        bankroll(title, request("/v1/ruin/bankroll", { risk, ...game }), answer.warnings, signal),
      ),
    unlessRefused("Chance of winning, by starting stake", (title) =>
      byStake(title, game, answer, stepwise, signal),
    ),
    stepwise &&
      unlessRefused("How the game unfolds", (title) =>
        unfolding({ title, asked, answer, steps, unit: "round", signal }),
      ),
  ]);
  const figures = gameTiles(answer, "round").filter((tile) => game.goal || tile.label !== "win");
  return [warnings(answer), card({ requests: [asked] }, tiles(figures)), cards];
}

async function byStake(title, game, answer, stepwise, signal) {
  const start = toNumber(answer.question.start);
  const goal = game.goal && toNumber(answer.question.goal);
  const { asked, stakes, win, ruin } =
    goal && goal <= LARGEST_TABLE && stepwise
      ? await everyStake(game, signal)
      : await sampledStakes(game, goal || Math.max(3 * start, 10), stepwise, signal);
  return figure({
    id: "by-stake",
    title: goal ? title : "Chance of ruin, by starting stake",
    requests: [asked],
    x: { label: "Starting stake", values: stakes },
    y: { label: "Chance" },
    mark: { at: start, label: "your stake" },
    series: [
      {
        label: goal ? "win" : "never ends",
        colour: goal ? 0 : "rest",
        values: win,
        format: percent,
        style: "area",
      },
      { label: "ruin", colour: 1, values: ruin, format: percent, style: "line" },
    ],
  });
}

async function everyStake(game, signal) {
  const asked = request("/v1/ruin/table", game);
  const { start: stakes, win, ruin } = await ask(asked, signal);
  return { asked, stakes, win, ruin };
}

async function sampledStakes(game, most, whole, signal) {
  const last = SAMPLED_STAKES - 1;
  const stakes = whole
    ? spread(0, Math.floor(most), SAMPLED_STAKES)
    : spread(0, last, SAMPLED_STAKES).map((place) => Math.min(+((most * place) / last).toPrecision(12), most));
  const requests = stakes.map((start) => request("/v1/ruin", { start, ...game }));
  const answers = await askAll(requests, signal);
  const win = answers.map((answer) => (game.goal ? answer.ends.win : answer.never_ends));
  return { asked: batch(requests), stakes, win, ruin: answers.map((answer) => answer.ends.ruin) };
}

async function bankroll(title, asked, shown, signal) {
  const answer = await ask(asked, signal);
  const needed = {
    label: `stake for ${percent(toNumber(answer.question.risk))} risk`,
    value: answer.bankroll === null ? "no stake will do" : number(answer.bankroll),
  };
  const risk = answer.ruin !== null && { label: "ruin from there", value: percent(answer.ruin) };
  const fresh = answer.warnings.filter(({ code }) => !shown.some((warning) => warning.code === code));
  return card({ title, requests: [asked] }, tiles([needed, risk]), warnings({ warnings: fresh }));
}

export default { name: "ruin", presets, draw };
