// The map of hosts, which lines up under a cluster's curve.

import { MAP_MARGINS, binName, namedBins, tickName } from "./charts.js";
import { el, firstFew, link, svg } from "./dom.js";
import { counted, number } from "./words.js";

/** A longer name gets a line of its own, because hosts often differ only at the end. */
const MAX_NAME_BESIDE_ROW = 20;

/** @param {Axis} axis */
function dateRow(axis) {
  const dates = namedBins(axis)
    .filter((_, index) => index % 2 === 0)
    .map((bin) => svg("text", { x: `${(100 * (bin + 0.5)) / axis.bins}%`, y: "75%" }, tickName(axis, bin)));
  return el("div.row.dates", el("span"), svg("svg", {}, dates));
}

/**
 * One row for each host: when it crashed, or with no times, how often.
 * @param {Axis | null | undefined} axis @param {HostRow[]} rows @param {Cluster} cluster
 * @param {Set<string>} suspects @param {Links} links
 */
export function hostMap(axis, rows, cluster, suspects, links) {
  const named = rows.filter((row) => row.host !== null);
  const busiest = Math.max(1, ...named.map((row) => row.count));
  /** @param {HostRow[]} among */
  const peakOf = (among) => Math.max(2, ...among.flatMap((row) => row.bins.map(([, cases]) => cases)));
  const peak = peakOf(named);

  /** @param {HostRow} row */
  function strip(row) {
    const box = { viewBox: `0 0 ${axis ? axis.bins : busiest} 1`, preserveAspectRatio: "none" };
    if (!axis) return svg("svg", box, row.host !== null && svg("rect", { width: row.count, height: 1, opacity: 0.7 }));
    const scale = Math.log(row.host === null ? peakOf([row]) : peak);
    const cells = row.bins.map(([bin, cases]) => {
      const cell = { x: bin + 0.07, width: 0.86, height: 1, opacity: 0.4 + (0.6 * Math.log(cases)) / scale };
      return svg("rect", cell, svg("title", {}, `${counted(cases, "case")}: ${binName(axis, bin)}`));
    });
    return svg("svg", box, cells);
  }

  /** @param {HostRow} row */
  function line(row) {
    const others = cluster.hosts - named.length;
    const name = row.host !== null ? row.host : others > 0 ? counted(others, "other host") : "host not known";
    const kind = row.host === null ? ".rest" : suspects.has(row.host) ? ".suspect" : "";
    const label = link(row.host && links.host(row.host), name);
    return el(`div.row${kind}`, label, strip(row), el("span.number", number(row.count)));
  }

  const list = el("div");
  const more = firstFew(list, named, 12, line);
  const map = el(
    named.some((row) => (row.host || "").length > MAX_NAME_BESIDE_ROW) ? "div.map.long-names" : "div.map",
    el(
      "div.row.head",
      el("span", "Host"),
      el("span", axis && "Each mark is a crash; a stronger colour means several"),
      el("span.number", "Cases"),
    ),
    list,
    more,
    rows.filter((row) => row.host === null).map(line),
    axis && dateRow(axis),
  );
  map.style.setProperty("--columns", `${100 * MAP_MARGINS.left}% minmax(0, 1fr) ${100 * MAP_MARGINS.right}%`);
  return map;
}
