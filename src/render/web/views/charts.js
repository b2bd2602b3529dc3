// Crashes over time: curves and sparklines.

import { el, set, svg } from "./dom.js";
import { dayOf, duration, sum, when } from "./words.js";

/**
 * The shares of the width that the host map's first and last columns take, and that a curve above it leaves free. As
 * shares, they still agree when a printer scales the curve.
 */
export const MAP_MARGINS = { left: 0.2, right: 0.08 };
export const SERIES_COLOURS = ["#3f76c9", "#e58b2a", "#3fa079", "#b45fb0", "#d95f5f", "#49b3c9", "#b3a23c"];
export const OTHERS_COLOUR = "#a9b1bd";

/** @param {string} name */
export const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
/** @param {Axis} axis @param {number} bin */
const binStart = (axis, bin) => new Date(Date.parse(axis.start) + bin * axis.step_seconds * 1000);
/** @param {Axis} axis @param {number} bin */
export const binName = (axis, bin) =>
  `${when(binStart(axis, bin).toISOString())} UTC, for ${duration(axis.step_seconds).replace(/^(?=\D)/, "1 ")}`;

/** @param {Axis} axis @param {number} bin */
export function tickName(axis, bin) {
  const date = binStart(axis, bin);
  const days = (axis.bins * axis.step_seconds) / 86400;
  if (days > 300) return `${dayOf(date)} ${date.getUTCFullYear()}`;
  const clock = date.toISOString().slice(11, 16);
  return axis.step_seconds >= 86400 || clock === "00:00" ? dayOf(date) : days > 1 ? `${dayOf(date)} ${clock}` : clock;
}

/**
 * Picks up to nine bins to label, at whole days if there are enough days.
 * @param {Axis} axis
 */
export function namedBins(axis) {
  const all = [...Array(axis.bins).keys()];
  const midnights = all.filter((bin) => binStart(axis, bin).getTime() % 86400000 === 0);
  const pool = midnights.length >= 3 ? midnights : all;
  return pool.filter((_, index) => index % Math.ceil(pool.length / 9) === 0);
}

/**
 * Draws a dashed line at each moment.
 * @param {Axis} axis @param {[string, ?string][]} moments
 */
function momentMarks(axis, moments) {
  /** @param {any} chart */
  const afterDatasetsDraw = ({ ctx, chartArea: area }) => {
    moments.forEach(([name, time], row) => {
      const along = (Date.parse(time || "") - Date.parse(axis.start)) / 1000 / axis.step_seconds / axis.bins;
      if (!(along >= 0 && along <= 1)) return;
      const x = area.left + along * area.width;
      ctx.save();
      ctx.strokeStyle = ctx.fillStyle = themed("--alarm");
      ctx.setLineDash([4, 3]);
      ctx.stroke(new Path2D(`M${x} ${area.top}V${area.bottom}`));
      ctx.textAlign = row === 0 && along > 0.1 ? "right" : along > 0.9 ? "right" : "left";
      ctx.fillText(name, x + (ctx.textAlign === "right" ? -5 : 5), area.top + 10 + 13 * Math.max(0, row - 1));
      ctx.restore();
    });
  };
  return { id: "moments", afterDatasetsDraw };
}

/**
 * Stacked bars.
 * @param {Axis} axis @param {string} unit
 * @param {{label: string, data: number[], backgroundColor: string, hidden?: boolean}[]} series
 * @param {{isAboveMap?: boolean, legend?: boolean, moments?: [string, ?string][]}} options
 */
export function curve(axis, unit, series, { isAboveMap = false, legend = false, moments = [] }) {
  const title = `${unit} per ${duration(axis.step_seconds)}`;
  const canvas = set(el("canvas"), { role: "img", "aria-label": title });
  const frame = el("div.curve", canvas);
  const named = namedBins(axis);
  Chart.defaults.color = themed("--faint");
  Chart.defaults.borderColor = themed("--rule");
  Chart.defaults.font.family = "system-ui, sans-serif";
  new Chart(canvas, {
    type: "bar",
    data: { labels: series[0].data.map((_, bin) => binName(axis, bin)), datasets: series },
    plugins: [momentMarks(axis, moments)],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      layout: { autoPadding: false, padding: { top: 8 } },
      datasets: { bar: { categoryPercentage: 1, barPercentage: 0.86, maxBarThickness: 120 } },
      plugins: {
        legend: { display: legend, align: "end", labels: { boxWidth: 12 } },
        tooltip: { filter: (/** @type {any} */ item) => item.raw > 0 || series.length === 1 },
      },
      scales: {
        x: {
          stacked: true,
          grid: { display: false },
          afterFit: (/** @type {any} */ scale) => isAboveMap && (scale.paddingLeft = scale.paddingRight = 0),
          ticks: {
            maxRotation: 0,
            autoSkipPadding: 12,
            callback: (/** @type {number} */ bin) => (named.includes(bin) ? tickName(axis, bin) : null),
          },
        },
        y: {
          stacked: true,
          ticks: { precision: 0, maxTicksLimit: 5 },
          grid: { drawBorder: false },
          title: { display: !isAboveMap, text: title },
          afterFit: (/** @type {any} */ scale) => isAboveMap && (scale.width = MAP_MARGINS.left * scale.chart.width),
        },
        margin: {
          axis: "y",
          position: "right",
          ticks: { display: false },
          grid: { display: false, drawBorder: false },
          afterFit: (/** @type {any} */ scale) =>
            (scale.width = isAboveMap ? MAP_MARGINS.right * scale.chart.width : 16),
        },
      },
    },
  });
  if (isAboveMap) frame.append(el("span.unit", title));
  return frame;
}

// A chart that is drawn at the screen's width has tiny letters on paper.
window.addEventListener("beforeprint", () => Object.values(Chart.instances).forEach((chart) => chart.resize(660, 150)));
window.addEventListener("afterprint", () => Object.values(Chart.instances).forEach((chart) => chart.resize()));

/** Frees the charts of a view that has left the page. */
export function forgetCharts() {
  for (const chart of Object.values(Chart.instances)) if (!chart.canvas.isConnected) chart.destroy();
}

/** @param {number[]} counts @param {string} colour */
export function sparkline(counts, colour) {
  const merged = Math.ceil(counts.length / 32);
  const bars = Array.from({ length: Math.ceil(counts.length / merged) }, (_, bar) =>
    sum(counts.slice(bar * merged, (bar + 1) * merged)),
  );
  const peak = Math.max(3, ...bars);
  const d = bars
    .map((count, x) => (count > 0 ? `M${x} 20v${-Math.max(1.5, (20 * count) / peak)}h.8V20z` : ""))
    .join("");
  const box = { class: "spark", viewBox: `0 0 ${bars.length} 20`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", box, svg("path", { d, fill: colour }));
}
