// Rates: a forest plot of findings, and a cluster's rate in each build.

import { SERIES_COLOURS, themed } from "./charts.js";
import { el, firstFew, set, svg } from "./dom.js";
import { shortId } from "./names.js";
import { counted, number, ratio } from "./words.js";

/**
 * With no episode elsewhere, the data set only a lower bound.
 * @param {Finding} finding
 */
const isUnbounded = (finding) => finding.share === 1;

/** @param {Finding} finding */
export function ratioName(finding) {
  const [low, high] = finding.rate_ratio_interval;
  return isUnbounded(finding)
    ? `${ratio(low)}× or more`
    : `${ratio(finding.rate_ratio)}× (${ratio(low)} to ${ratio(high)})`;
}

/**
 * The round numbers to mark on a logarithmic axis from 1 to at least `highest`.
 * @param {number} highest
 */
function ratioTicks(highest) {
  const steps = highest > 100 ? [1] : [1, 2, 5];
  const ticks = [];
  for (let power = 1; ; power *= highest > 1e5 ? 100 : 10) {
    for (const step of steps) {
      ticks.push(step * power);
      if (step * power >= highest) return ticks;
    }
  }
}

/**
 * Each finding's rate ratio and its 95% interval, on one logarithmic axis.
 * @param {{name: Child, finding: Finding}[]} rows
 */
export function forestPlot(rows) {
  const reach = (/** @type {Finding} */ f) =>
    isUnbounded(f) ? 3 * f.rate_ratio_interval[0] : f.rate_ratio_interval[1];
  const ticks = ratioTicks(Math.max(2, ...rows.map((row) => reach(row.finding))));
  /** @param {number} value */
  const x = (value) => `${2 + (92 * Math.log(Math.max(1, value))) / Math.log(ticks[ticks.length - 1])}%`;
  const grid = () =>
    ticks.map((tick) => svg("line", { class: tick === 1 ? "one" : "grid", x1: x(tick), x2: x(tick), y2: "100%" }));

  /** @param {{name: Child, finding: Finding}} row */
  function line({ name, finding }) {
    const [low, high] = finding.rate_ratio_interval;
    const marks = isUnbounded(finding)
      ? [
          svg("line", { class: "interval open", x1: x(low), x2: "100%", y1: "50%", y2: "50%" }),
          svg("line", { class: "interval", x1: x(low), x2: x(low), y1: "25%", y2: "75%" }),
        ]
      : [
          svg("line", { class: "interval", x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
          svg("circle", { cx: x(finding.rate_ratio), cy: "50%", r: 4 }),
        ];
    return el(
      "div.row",
      el("span.name", name),
      svg("svg", { role: "img", "aria-label": ratioName(finding) }, grid(), marks),
      el("span.number", ratioName(finding)),
      el("span.number", number(finding.excess_episodes)),
    );
  }

  const labels = ticks.map((tick) => svg("text", { x: x(tick), y: "70%" }, `${number(tick)}×`));
  const list = el("div");
  const more = firstFew(list, rows, 10, line);
  return el(
    "div.forest",
    el(
      "div.row.head",
      el("span", "Where the rate is raised"),
      svg("svg", { "aria-hidden": "true" }, labels),
      el("span.number", "Rate ratio (95%)"),
      el("span.number", "Excess episodes"),
    ),
    list,
    more,
  );
}

/**
 * Bars, of which those in a finding's range stand out.
 * @param {BuildRates} rates @param {Finding[]} findings
 */
export function buildChart({ feature, compared_with: basis, points }, findings) {
  /** @param {string} value */
  const version = (value) =>
    shortId(feature === "module_version" ? value.slice(value.lastIndexOf("@") + 1) : value, 16);
  const names = points.map(({ first, last }) =>
    first === last ? version(first) : `${version(first)} to ${version(last)}`,
  );
  const title = `Rate by build, against its mean (per ${basis === "fleet" ? "hour" : "other crash"})`;
  const canvas = set(el("canvas"), { role: "img", "aria-label": title });
  const frame = el("div.curve.builds", canvas);
  const isRanged = findings.some((finding) => finding.builds);
  const colours = points.map((point) =>
    isRanged && point.interval && point.interval[0] > 1 ? themed("--alarm") : SERIES_COLOURS[0],
  );
  /** @param {{dataIndex: number}} item */
  function describe({ dataIndex }) {
    const { episodes, relative_rate: rate, interval } = points[dataIndex];
    if (rate === null || !interval) return `${counted(episodes, "episode")}, and nothing to divide by`;
    const [low, high] = interval.map(ratio);
    return `${counted(episodes, "episode")}: ${ratio(rate)} times the mean (${low} to ${high})`;
  }
  Chart.defaults.color = themed("--faint");
  Chart.defaults.borderColor = themed("--rule");
  new Chart(canvas, {
    type: "bar",
    data: { labels: names, datasets: [{ data: points.map((point) => point.relative_rate), backgroundColor: colours }] },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      datasets: { bar: { categoryPercentage: 1, barPercentage: 0.86, maxBarThickness: 120 } },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label: describe } } },
      scales: {
        x: {
          grid: { display: false },
          ticks: {
            maxRotation: 0,
            autoSkipPadding: 24,
            callback: (/** @type {number} */ at) => version(points[at].first),
          },
        },
        y: {
          ticks: { maxTicksLimit: 5, callback: (/** @type {number} */ value) => `${value}×` },
          grid: { drawBorder: false },
        },
      },
    },
  });
  const unknown = points.filter((point) => point.relative_rate === null).length;
  const gaps = unknown > 0 && `. No bar is drawn for ${number(unknown)} with nothing to divide by`;
  return [el("p.faint.aside", title, gaps, "."), frame];
}
