// The cards that results are made of.

import { Refusal, curlLine } from "../api.js";
import { copy, el } from "../dom.js";
import { chart, swatch } from "./chart.js";
import { downloadCsv, exactValue, table } from "./table.js";

// The figures whose table was chosen. Cards are rebuilt at each keystroke, and the choice outlives them.
const tabulated = new Set();

export function card({ title, actions, requests = [] }, ...content) {
  const header = title && el("header", {}, el("h2", {}, title), el("div", { class: "actions" }, actions));
  return el("section", { class: "card" }, header, content, requests.map(curl));
}

/** Headline figures, each {label, value, colour, exact, note}. */
export function tiles(figures) {
  const tile = ({ label, value, colour, exact, note }) =>
    el(
      "div",
      {},
      el("dt", {}, colour != null && swatch(colour), label),
      el("dd", { class: "value" }, value),
      (exact || note) && el("dd", { class: "hint" }, exactValue(exact), note),
    );
  return el("dl", { class: "tiles" }, figures.filter(Boolean).map(tile));
}

/**
 * A picture with its table, its CSV file and the curl lines that give its data.
 * The picture is a chart of `x` against `series` (see chart.js), unless `picture` draws something else.
 */
export function figure({ id, title, requests, note, picture, ...plot }) {
  const columns = plot.columns ?? [plot.x, ...plot.series];
  const body = el("div");
  const choose = (asTable) => {
    tabulated[asTable ? "add" : "delete"](id);
    body.replaceChildren(asTable ? table(title, columns) : (picture ?? chart(title, plot)));
    choices.forEach((choice, place) => choice.setAttribute("aria-pressed", place === Number(asTable)));
  };
  const choices = [
    button(picture ? "Diagram" : "Chart", () => choose(false)),
    button("Table", () => choose(true)),
  ];
  choose(tabulated.has(id));
  const actions = [choices, csvButton(id, columns)];
  const element = card({ title, actions, requests }, body, note && el("p", { class: "hint" }, note));
  element.dataset.figure = id;
  return element;
}

export function csvButton(name, columns) {
  return button("CSV", () => downloadCsv(name, columns));
}

/** The card that `make` gives; or, if its question is refused, a card that says why. */
export async function unlessRefused(title, make) {
  try {
    return await make(title);
  } catch (failure) {
    if (!(failure instanceof Refusal)) throw failure;
    return card({ title }, el("p", { class: "notice" }, failure.message));
  }
}

function button(label, onclick) {
  return el("button", { class: "quiet", type: "button", onclick }, label);
}

function curl(request) {
  const line = curlLine(request);
  const code = el("code", { tabindex: 0 }, line);
  return el(
    "div",
    { class: "curl" },
    code,
    button("Copy", (event) => copy(line, event.target)),
  );
}
