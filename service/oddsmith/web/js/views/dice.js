// Dice: several expressions, overlaid; and the chance of any that is a condition.

import { Refusal, ask, orRefusal, request } from "../api.js";
import { el } from "../dom.js";
import { fromLog10, number, oneIn, percent } from "../format.js";
import { card, csvButton, figure, tiles } from "../parts/card.js";
import { swatch } from "../parts/chart.js";
import { warnings } from "../parts/notices.js";
import { aligned, sharedOutcomes } from "../parts/overlay.js";
import { table } from "../parts/table.js";

const MOST_EXPRESSIONS = 6;
const MOST_BARS = 80;
const TITLES = { pmf: "exactly", at_least: "at least", at_most: "at most" };
const SUMMARY = { mean: "Mean", stddev: "Std. dev.", median: "Median", mode: "Mode", min: "Min", max: "Max" };
// A roll that spans more than this is charted between these percentiles. A log scale is there to show tails.
const WIDEST = { linear: 200, log: 100_000 };
const [LOW, HIGH] = ["0.001", "99.999"];

const presets = {
  "Ability scores": { expr: ["4d6kh3", "3d6"] },
  Advantage: { expr: ["2d20kh1", "d20", "2d20kl1"], show: "at_least" },
  Fireball: { expr: "8d6" },
  "To hit": { expr: ["d20+5 >= 15", "2d20kh1+5 >= 15"], exact: "on" },
  "Greatsword or greataxe": { expr: ["2d6ro<=2 + 4", "d12ro<=2 + 4"] },
  "Attack with crits": { expr: "let r = d20; if(r == 20, 2d8+4, if(r+7 >= 15, d8+4, 0))" },
  "Exploding dice": { expr: ["d6!", "d8!"], log: "on" },
  "Success pool": { expr: "10d10cs>=8", show: "at_least" },
  "Roll and keep": { expr: "10d10!!kh5" },
  Fudge: { expr: "4dF", exact: "on" },
  "Yahtzee sets": { expr: "matches(5d6)", exact: "on" },
  "Far tails": { expr: "1000d6", log: "on" },
};

function setUp(section) {
  const form = section.querySelector("form");
  // A long roll wraps, but is still one line.
  form.querySelector(".expressions").onkeydown = (event) => {
    if (event.key === "Enter" && event.target.name === "expr") event.preventDefault();
  };
  form.querySelector(".add").onclick = () => {
    setRows(form, [...expressionFields(form).map((field) => field.value), ""]);
    expressionFields(form).at(-1).focus();
  };
}

function prepare(form, params) {
  setRows(form, params.has("expr") ? params.getAll("expr") : presets["Ability scores"].expr);
}

function expressionFields(form) {
  return [...form.querySelectorAll("[name=expr]")];
}

function setRows(form, expressions) {
  const remove = (place) => {
    setRows(
      form,
      expressionFields(form)
        .map((field) => field.value)
        .toSpliced(place, 1),
    );
    expressionFields(form).at(-1).focus();
    form.dispatchEvent(new Event("input"));
  };
  const row = (value, place) =>
    el(
      "div",
      { class: "expression" },
      swatch(place),
      el(
        "textarea",
        { class: "code", name: "expr", rows: 1, placeholder: "2d6+3", "aria-label": `Roll ${place + 1}` },
        value,
      ),
      el(
        "button",
        {
          class: "quiet",
          type: "button",
          "aria-label": `Remove roll ${place + 1}`,
          onclick: () => remove(place),
        },
        "×",
      ),
    );
  form.querySelector(".expressions").replaceChildren(...expressions.slice(0, MOST_EXPRESSIONS).map(row));
  form.querySelector(".add").hidden = expressions.length >= MOST_EXPRESSIONS;
}

async function draw({ fields, form, problems, signal }) {
  const typed = expressionFields(form)
    .map((field, colour) => ({ field, colour }))
    .filter(({ field }) => field.value.trim());
  if (!typed.length)
    return [card({}, el("p", { class: "hint" }, "Type a roll, such as 2d6+3, or choose an example."))];
  const found = await Promise.all(typed.map(({ field }) => rollOrCondition(field.value, fields, signal)));
  const [rolls, conditions] = [[], []];
  found.forEach((roll, place) => {
    const { field, colour } = typed[place];
    if (roll instanceof Refusal) problems.push({ ...roll.problem, field });
    else if (roll.asked.route === "/v1/chance") conditions.push({ ...roll, colour });
    else if (fitsDoubles(roll.answer.outcomes)) rolls.push({ ...roll, colour });
    else
      problems.push({
        field,
        detail: "These outcomes have more digits than a chart can hold. The API lists them.",
      });
  });
  if (!rolls.length && !conditions.length) return null;
  return [
    warnings(...[...conditions, ...rolls].map((roll) => roll.answer)),
    conditions.length > 0 && chances(conditions),
    rolls.length > 0 && [overlay(rolls, fields), summary(rolls)],
  ];
}

/** The server tells which it is: a condition has no outcome but 0 and 1, or reads as one only to /v1/chance. */
async function rollOrCondition(expr, fields, signal) {
  const roll = await orRefusal(distribution(expr, fields, signal));
  const ambiguous = roll.problem?.code === "ambiguous_expression";
  if (!ambiguous && !roll.answer?.outcomes.every((outcome) => outcome === 0 || outcome === 1)) return roll;
  const asked = request("/v1/chance", { expr, dialect: fields.dialect, exact: fields.exact && true });
  const answer = await orRefusal(ask(asked, signal));
  if (answer instanceof Refusal) return roll;
  // A count of one die's successes may differ from the condition that is spelled alike: d6>3 in Roll20.
  if (!ambiguous && Math.abs(answer.probability - roll.answer.mean) > 1e-9 * answer.probability) return roll;
  if (answer.exact?.probability) dropNotExact(answer);
  return { asked, answer, ambiguous };
}

/** For when every chance is exact, so that the warning is only about the standard deviation or logarithms. */
function dropNotExact(answer) {
  answer.warnings = answer.warnings.filter(({ code }) => code !== "not_exact");
}

function fitsDoubles(outcomes) {
  return outcomes.every(Number.isFinite) && new Set(outcomes).size === outcomes.length;
}

/** The summary comes first, since it tells how much of the distribution is worth fetching. */
async function distribution(expr, { dialect, show, log, exact }, signal) {
  const outline = request("/v1/dice", { expr, dialect, columns: "none", percentiles: [LOW, HIGH] });
  const { min, max, percentiles } = await ask(outline, signal);
  const span = (max ?? percentiles[HIGH]) - (min ?? percentiles[LOW]);
  const trimmed = log ? span > WIDEST.log : span > WIDEST.linear || min === null || max === null;
  // Widened by a hair, since an outcome such as 1/3 comes as the nearest double.
  const widened = (value, sign) =>
    Number.isSafeInteger(value) ? value : value + sign * 1e-12 * Math.abs(value);
  const window = trimmed && { from: widened(percentiles[LOW], -1), to: widened(percentiles[HIGH], 1) };
  const columns = show === "pmf" ? log && ["pmf", "log10_pmf"] : show;
  const plain = request("/v1/dice", { expr, dialect, columns, ...window });
  const asked = exact ? request("/v1/dice", { ...plain.params, exact: true }) : plain;
  const answer = await orRefusal(ask(asked, signal));
  if (!(answer instanceof Refusal)) {
    if (answer.exact?.[show]?.every(Boolean)) dropNotExact(answer);
    return { asked, answer, trimmed };
  }
  if (!exact) throw answer;
  const rounded = await ask(plain, signal);
  rounded.warnings.push({ message: `No exact fractions for ${rounded.expr}. ${answer.message}` });
  return { asked: plain, answer: rounded, trimmed };
}

function chances(conditions) {
  const tile = ({ answer, colour }) => ({
    label: answer.expr,
    colour,
    value: answer.log10 < -300 ? fromLog10(answer.log10) : percent(answer.probability, 6),
    exact: answer.exact?.probability,
    note: oneIn(answer.probability),
  });
  return card(
    { title: "Chance that it holds", requests: conditions.map(({ asked }) => asked) },
    tiles(conditions.map(tile)),
    conditions.some(({ ambiguous }) => ambiguous) &&
      el("p", { class: "hint" }, "This compares the total. To count single dice, add cs, as in 5d10cs>=8."),
  );
}

function overlay(rolls, { show, log, exact }) {
  const outcomes = sharedOutcomes(rolls.map(({ answer }) => answer));
  const series = rolls.map(({ answer, colour }) => ({
    label: answer.expr,
    colour,
    ...aligned(answer, show, outcomes),
    format: percent,
    style: rolls.length === 1 && outcomes.length <= MOST_BARS ? "bars" : "area",
  }));
  const notes = [
    rolls.some((roll) => roll.trimmed) &&
      `Tails of under ${LOW}% are left out${log ? "" : "; the log scale goes further"}.`,
    exact && series.some((each) => each.exact?.some(Boolean)) && "The table has each outcome's fraction.",
  ];
  return figure({
    id: "dice",
    title: `Chance of rolling ${TITLES[show]}`,
    requests: rolls.map((roll) => roll.asked),
    note: notes.filter(Boolean).join(" "),
    x: { label: "Outcome", values: outcomes },
    y: { label: log ? "Chance, on a log scale" : "Chance", log },
    series,
  });
}

function summary(rolls) {
  const colours = new Map(rolls.map(({ answer, colour }) => [answer.expr, colour]));
  const named = (expr) => [swatch(colours.get(expr)), el("code", { title: expr }, expr)];
  const columns = [
    { label: "Roll", values: rolls.map(({ answer }) => answer.expr), format: named },
    ...Object.entries(SUMMARY).map(([name, label]) => ({
      label,
      values: rolls.map(({ answer }) => answer[name]),
      exact: rolls.map(({ answer }) => answer.exact?.[name]),
      format: (value) => (value === null ? ({ min: "−∞", max: "∞" }[name] ?? "–") : number(value, 5)),
    })),
  ];
  return card({ title: "Summary", actions: csvButton("summary", columns) }, table("Summary", columns));
}

export default { name: "dice", presets, setUp, prepare, draw };
