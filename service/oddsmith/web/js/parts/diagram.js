// A small chain as a state diagram, laid out by dagre.

import { el, svg } from "../dom.js";
import { percent } from "../format.js";
import { colourClass } from "./chart.js";

const CHARACTER_WIDTH = 7.2;
const NODE_HEIGHT = 34;
const LONGEST_NAME = 24;
const LOOP_HEIGHT = 34;
const SMALLEST_SCALE = 0.75;

/** A chain's moves, as {from, to, chance, exact}. */
export function movesOf({ transitions }) {
  return Object.entries(transitions).flatMap(([from, row]) =>
    Object.entries(row).map(([to, given]) => {
      const [above, below = 1] = String(given).split("/");
      return { from, to, chance: above / below, exact: typeof given === "string" ? given : null };
    }),
  );
}

/** `colours` maps each end to its colour. */
export async function diagram(moves, start, colours) {
  const { default: dagre } = await import("../../vendor/dagre/dagre.esm.js");
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: "LR",
    nodesep: 16,
    edgesep: 12,
    ranksep: 44,
    marginx: 6,
    marginy: 6,
  });
  // States are known to dagre by number, since it keeps them in plain objects and their names are the user's.
  const names = [...new Set(moves.flatMap(({ from, to }) => [from, to]))];
  const loops = new Map(
    moves.filter(({ from, to }) => from === to && !colours.has(to)).map((move) => [move.from, move]),
  );
  names.forEach((name, place) => {
    const label = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
    const height = NODE_HEIGHT + (loops.has(name) ? 2 * LOOP_HEIGHT : 0);
    graph.setNode(String(place), {
      name,
      label,
      width: Math.max(28 + CHARACTER_WIDTH * label.length, 60),
      height,
    });
  });
  for (const move of moves.filter(({ from, to }) => from !== to)) {
    const size = { width: CHARACTER_WIDTH * moveLabel(move).length, height: 14, labelpos: "c" };
    graph.setEdge(String(names.indexOf(move.from)), String(names.indexOf(move.to)), { move, ...size });
  }
  dagre.layout(graph);

  const nodes = graph.nodes().map((id) => graph.node(id));
  const { width, height } = graph.graph();
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The state diagram; the Table button lists its moves.",
    },
    arrowhead(),
    graph.edges().map((id) => link(graph.edge(id), graph.node(id.v), graph.node(id.w))),
    nodes.map((node) => loops.has(node.name) && loop(node, loops.get(node.name))),
    nodes.map((node) => state(node, node.name === start, colours.get(node.name))),
  );
  Object.assign(picture.style, { maxWidth: `${1.15 * width}px`, minWidth: `${SMALLEST_SCALE * width}px` });
  return el("div", { class: "diagram", tabindex: 0 }, picture);
}

function moveLabel({ chance, exact }) {
  return exact && exact.length <= 9 ? exact : percent(chance, 3);
}

function arrowhead() {
  const box = {
    viewBox: "0 0 8 8",
    refX: 7,
    refY: 4,
    markerWidth: 8,
    markerHeight: 8,
    markerUnits: "userSpaceOnUse",
  };
  return svg("marker", { id: "arrowhead", orient: "auto", ...box }, svg("path", { d: "M0 0 8 4 0 8z" }));
}

function state({ x, y, width, name, label }, isStart, colour) {
  const kind = colour === undefined ? (isStart ? "start" : "") : `end ${colourClass(colour)}`;
  const box = svg("rect", { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 10 });
  return svg("g", { class: `state ${kind}` }, svg("title", {}, name), box, svg("text", { x, y }, label));
}

function arrow(move, path, x, y) {
  const line = svg("path", {
    d: path,
    "stroke-width": 1 + 1.6 * move.chance,
    "marker-end": "url(#arrowhead)",
  });
  return svg("g", { class: "edge" }, line, svg("text", { x, y }, moveLabel(move)));
}

function loop({ x, y }, move) {
  const top = y - NODE_HEIGHT / 2;
  return arrow(move, `M${x - 10} ${top} c-14 -27 34 -27 20 0`, x, top - LOOP_HEIGHT + 6);
}

/** A smooth line through dagre's points, from the side of one state to the side of the other. */
function link({ move, points, x, y }, from, to) {
  const inner = points.slice(1, -1);
  const side = (node, toward) => ({
    x: node.x + (Math.sign(toward.x - node.x) * node.width) / 2,
    y: node.y + (NODE_HEIGHT / 2 - 5) * Math.tanh((toward.y - node.y) / 70),
  });
  const stops = [side(from, inner[0]), ...inner, side(to, inner.at(-1))];
  const curves = stops.slice(1).map((stop, place) => {
    const middle = (stops[place].x + stop.x) / 2;
    return `C${middle} ${stops[place].y} ${middle} ${stop.y} ${stop.x} ${stop.y}`;
  });
  return arrow(move, `M${stops[0].x} ${stops[0].y}${curves.join("")}`, x, y);
}
