// Who waits for whom. dagre places the boxes and the labels, each with the size of its text.

import { el, svg } from "../views/dom.js";
import { shortName } from "../views/names.js";

const [FONT, LINE_HEIGHT, PADDING, COLUMNS] = ['12px ui-monospace, "DejaVu Sans Mono", monospace', 15, 8, 36];
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * Breaks after a space, a comma or a scope where it can.
 * @param {string} text
 */
const wrapped = (text) =>
  text.match(new RegExp(`.{1,${COLUMNS}}$|.{1,${COLUMNS}}(?<=[ ,/]|::)|.{${COLUMNS}}`, "gsu")) || [];

/** @param {string[]} lines @param {number} padding */
function sizeOf(lines, padding) {
  ruler.font = `bold ${FONT}`;
  const width = Math.max(0, ...lines.map((line) => ruler.measureText(line).width));
  return { lines, width: width + 2 * padding, height: lines.length * LINE_HEIGHT + 2 * padding };
}

/**
 * The file and line have a line of their own, so that no name can push them out.
 * @param {GraphBox} box
 */
function linesOf({ title, site }) {
  const [, name = site, place = ""] = /^(.*) \(([^()]*:\d+)\)$/s.exec(site) || [];
  return [title, shortName(name, 2 * COLUMNS), place].flatMap(wrapped);
}

/** @param {{x: number, y: number, width: number, height: number, lines: string[]}} placed @param {string} tip */
function labelledRect({ x, y, width, height, lines }, tip) {
  const top = y - (lines.length * LINE_HEIGHT) / 2;
  return [
    svg("title", {}, tip),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6 }),
    lines.map((line, row) => svg("text", { x, y: top + (row + 0.75) * LINE_HEIGHT }, line)),
  ];
}

/** @param {WaitGraph} waits */
function layOut({ boxes, arrows }) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  // Many waiters on one cause fit a page better down its side than across its top.
  const isCrowded = boxes.some((_, box) => arrows.filter(({ to }) => to === box).length > 4);
  graph.setGraph({ rankdir: isCrowded ? "LR" : "TB", nodesep: 24, ranksep: 40, edgesep: 24, marginx: 4, marginy: 4 });
  boxes.forEach((box, index) => graph.setNode(`${index}`, sizeOf(linesOf(box), PADDING)));
  arrows.forEach(({ from, to, label }, index) =>
    graph.setEdge(`${from}`, `${to}`, { ...sizeOf(wrapped(label), 3), labelpos: "c" }, `${index}`),
  );
  dagre.layout(graph);
  return graph;
}

/** @param {WaitGraph} waits */
export function waitGraph(waits) {
  const graph = layOut(waits);
  const edges = waits.arrows.map((arrow, index) => ({
    arrow,
    placed: graph.edge(`${arrow.from}`, `${arrow.to}`, `${index}`),
  }));
  const lines = edges.map(({ arrow, placed }) => {
    const points = placed.points.map((/** @type {{x: number, y: number}} */ { x, y }) => `${x},${y}`).join(" ");
    return svg("polyline", { points, class: arrow.is_in_cycle ? "cycle" : "" });
  });
  const labels = edges.map(({ arrow, placed }) => svg("g", { class: "label" }, labelledRect(placed, arrow.label)));
  const boxes = waits.boxes.map((box, index) =>
    svg("g", { class: box.is_cause ? "box cause" : "box" }, labelledRect(graph.node(`${index}`), box.site)),
  );
  const head = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const { width, height } = graph.graph();
  const drawing = { class: "graph", width, height, viewBox: `0 0 ${width} ${height}`, role: "img" };
  return [
    el(
      "div.scroll",
      svg("svg", drawing, svg("marker", head, svg("path", { d: "M0 0L8 4L0 8z" })), lines, labels, boxes),
    ),
    el(
      "p.faint.aside",
      "Each arrow leads from a waiter to what holds it up.",
      waits.left_out > 0 && ` ${waits.left_out.toLocaleString("en")} more waits are left out; --json lists all.`,
    ),
  ];
}
