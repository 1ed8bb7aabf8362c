// Charts of probabilities, drawn by uPlot.

import { el } from "../dom.js";
import { fromLog10, number, percent } from "../format.js";
import { cell } from "./table.js";

const COLOURS = 6;
const FONT = "12px Inter, system-ui, sans-serif";
const PIXELS_PER_MARKER = 14;
const WHOLE_STEPS = Array.from({ length: 60 }, (_, step) => [1, 2, 5][step % 3] * 10 ** Math.floor(step / 3));

/** A series' colour is a number, or "rest" for grey. */
export function colourClass(colour) {
  return `series-${colour === "rest" ? colour : colour % COLOURS}`;
}

export function swatch(colour, hollow = false) {
  return el("span", { class: `swatch ${colourClass(colour)}${hollow ? " hollow" : ""}` });
}

/**
 * - `x` and each of `series` is a column (see table.js). A series also has `colour` and `style`: "bars",
 *   "area", "line", "dashed" or "points". It may have `log10`, for values too small for a double; and
 *   `within`, the least and the greatest x at which it is drawn.
 * - `y` is {label, log, fromZero}.
 * - `mark` is a place on the x axis to point out: {at, label}.
 */
export function chart(title, plot) {
  const label = `${title}. A chart of ${plot.y.label} against ${plot.x.label}; the Table button gives its numbers.`;
  return Object.assign(el("odds-chart", { role: "img", "aria-label": label }), { plot });
}

/** An element of its own, so that uPlot is told when a chart leaves the page, or the page changes. */
class Chart extends HTMLElement {
  #drawn;
  #area = el("div", { class: "plot" });
  #sizes = new ResizeObserver(() => this.#draw());
  #redraw = () => this.#draw();

  connectedCallback() {
    const entries = this.plot.series.map((each) =>
      el("li", {}, swatch(each.colour, each.style === "points"), each.label),
    );
    this.replaceChildren(el("ul", { class: "legend" }, entries), this.#area);
    this.#sizes.observe(this.#area);
    addEventListener("themechange", this.#redraw);
    if (document.fonts.status !== "loaded") document.fonts.ready.then(this.#redraw);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    removeEventListener("themechange", this.#redraw);
    this.#drawn?.destroy();
  }

  #draw() {
    if (!this.#area.clientWidth) return;
    const { x, y, series, mark } = this.plot;
    const { color: ink, borderTopColor: grid } = getComputedStyle(this);
    const colours = [...this.querySelectorAll(".legend .swatch")].map((each) => getComputedStyle(each).color);
    const axis = { stroke: ink, font: FONT, labelFont: `500 ${FONT}`, labelSize: 22, ticks: { show: false } };
    const tooltip = el("div", { class: "tooltip", hidden: "" });
    const options = {
      width: this.#area.clientWidth,
      height: this.#area.clientHeight,
      padding: [10, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { size: 8 } },
      scales: { x: { time: false, range: xRange(x, series) }, y: { range: yRange(y) } },
      axes: [
        {
          ...axis,
          ...xAxis(x),
          label: x.label,
          grid: { show: false },
          border: { show: true, stroke: grid, width: 1 },
        },
        { ...axis, ...yAxis(y), label: y.label, grid: { stroke: grid, width: 1 } },
      ],
      series: [{}, ...series.map((each, place) => seriesOptions(each, colours[place], this.plot))],
      hooks: {
        ready: [(drawn) => drawn.over.append(tooltip)],
        setCursor: [(drawn) => showTooltip(tooltip, drawn, this.plot)],
        draw: [(drawn) => mark && drawMark(drawn, mark, ink)],
      },
    };
    this.#drawn?.destroy();
    this.#drawn = new uPlot(options, [x.values, ...series.map((each) => heights(each, x, y))], this.#area);
  }
}
customElements.define("odds-chart", Chart);

function heights({ values, log10, within: [low, high] = [-Infinity, Infinity] }, x, y) {
  const all = y.log ? (log10 ?? values.map(logarithm)) : values;
  return all.map((height, place) => (x.values[place] >= low && x.values[place] <= high ? height : null));
}

function logarithm(value) {
  return value ? Math.log10(value) : null;
}

function xRange({ values }, series) {
  const [low, high] = [values[0], values.at(-1)];
  const spacing = (high - low) / (values.length - 1);
  const margin =
    low === high ? Math.max(1, Math.abs(low) / 1e6) : series[0].style === "bars" ? 0.6 * spacing : 0;
  const least = Math.abs(low) / 1e12; // uPlot never finishes counting ticks that are finer than a double
  return [low - Math.max(margin, least), high + Math.max(margin, least)];
}

function yRange({ log, fromZero = true }) {
  return (_, low, high) => {
    if (log) return [Math.floor(low - 0.01), 0];
    const margin = 0.06 * (high - low) || 0.01;
    return fromZero ? [0, Math.min(1.06 * high, 1.01) || 1] : [low - margin, high + margin];
  };
}

function xAxis({ values }) {
  const widest = Math.max(number(values[0]).length, number(values.at(-1)).length);
  const steps = values.every(Number.isSafeInteger) && { incrs: WHOLE_STEPS };
  return {
    ...steps,
    size: 28,
    space: 18 + 8 * widest,
    values: (_, ticks) => ticks.map((tick) => number(tick)),
  };
}

function yAxis({ log }) {
  const label = (tick) => (log ? fromLog10(tick) : percent(tick));
  return {
    ...(log && { incrs: WHOLE_STEPS }),
    space: 42,
    values: (_, ticks) => ticks.map(label),
    size: (_, labels) => 19 + 7 * Math.max(3, ...(labels ?? []).map((text) => text.length)),
  };
}

function seriesOptions({ style }, colour, { x, y }) {
  const faded = (opacity) => colour.replace(")", `, ${opacity})`).replace("rgb(", "rgba(");
  const common = {
    stroke: colour,
    width: 2,
    spanGaps: true,
    pxAlign: style === "bars",
    points: { show: false },
    fillTo: (drawn) => drawn.scales.y.min,
  };
  const markers = {
    show: (drawn) => x.values.length * PIXELS_PER_MARKER <= drawn.width,
    size: 6,
    fill: colour,
  };
  const styles = {
    bars: { width: 0, fill: faded(0.88), paths: uPlot.paths.bars({ size: [0.8, 64], radius: [0.1, 0] }) },
    area: { fill: faded(y.log ? 0.05 : 0.1), points: markers },
    dashed: { dash: [5, 5] },
    points: { paths: () => null, points: { show: true, size: 9, width: 2, fill: faded(0.12) } },
  };
  return { ...common, ...styles[style] };
}

function showTooltip(tooltip, { cursor, over }, { x, series }) {
  tooltip.hidden = cursor.idx == null;
  if (tooltip.hidden) return;
  const rows = series
    .filter((each) => each.values[cursor.idx] != null)
    .map((each) => el("div", {}, swatch(each.colour, each.style === "points"), cell(each, cursor.idx)));
  tooltip.replaceChildren(el("strong", {}, `${x.label} ${number(x.values[cursor.idx])}`), ...rows);
  const left = cursor.left > over.clientWidth / 2 ? cursor.left - tooltip.offsetWidth - 12 : cursor.left + 12;
  const room = over.clientWidth - tooltip.offsetWidth;
  tooltip.style.left = `${Math.max(Math.min(left, room), -over.offsetLeft)}px`;
}

function drawMark(drawn, { at, label }, ink) {
  const { ctx, bbox } = drawn;
  const place = Math.round(drawn.valToPos(at, "x", true));
  const side = place > bbox.left + bbox.width / 2 ? -1 : 1;
  ctx.save();
  ctx.fillStyle = ink;
  ctx.fillRect(place, bbox.top, devicePixelRatio, bbox.height);
  ctx.font = FONT.replace("12", 12 * devicePixelRatio);
  ctx.textAlign = side > 0 ? "left" : "right";
  ctx.fillText(label, place + 7 * side * devicePixelRatio, bbox.top + bbox.height / 2);
  ctx.restore();
}
