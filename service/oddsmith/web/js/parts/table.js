// Columns as a table on the page, and as a CSV file. A column is {label, values, format, exact}.

import { el } from "../dom.js";
import { cellText, fraction, number } from "../format.js";

const MOST_ROWS = 1000;

export function table(title, [first, ...others]) {
  const rows = first.values.slice(0, MOST_ROWS).map((_, row) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, cell(first, row)),
      others.map((column) => el("td", {}, cell(column, row))),
    ),
  );
  const heads = [first, ...others].map((column) => el("th", { scope: "col" }, column.label));
  const cut = first.values.length > MOST_ROWS;
  return el(
    "div",
    { class: "scroll", tabindex: 0, role: "region", "aria-label": title },
    el("table", {}, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, rows)),
    cut && el("p", { class: "hint" }, `The first ${number(MOST_ROWS)} rows. The CSV file has them all.`),
  );
}

/** A column's value in a row, with its fraction if it has one. */
export function cell(column, row) {
  const exact = column.exact?.[row];
  return [cellText(column, row), exact?.includes("/") && exactValue(exact)];
}

export function exactValue(text) {
  return text && el("span", { class: "fraction", title: text }, fraction(text));
}

export function downloadCsv(name, columns) {
  const header = columns.map((column) => textCell(column.label));
  const rows = columns[0].values.map((_, row) =>
    columns.map(({ values, exact }) => {
      const value = values[row] ?? "";
      return exact?.[row] ?? (typeof value === "string" && value ? textCell(value) : value);
    }),
  );
  const text = [header, ...rows].map((cells) => `${cells.join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  el("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** Quoted, and marked as text where a spreadsheet would take it for a formula. */
function textCell(text) {
  return `"${text.replace(/^(?=\s*[-+=@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}
