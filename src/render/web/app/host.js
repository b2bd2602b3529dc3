// One host's history.

import { OTHERS_COLOUR, SERIES_COLOURS, sparkline } from "../views/charts.js";
import { card, el, link, table } from "../views/dom.js";
import { coloursOf, stackedCurve } from "../views/overview.js";
import { badge, clusterName, counted, labelChips, number, sum, when } from "../views/words.js";
import { pageLinks } from "./place.js";

/** @param {Cluster[]} clusters @returns {Series[]} */
function seriesOf(clusters) {
  const all = [...clusters]
    .sort((a, b) => b.episodes - a.episodes)
    .map((cluster) => ({ ...cluster, episodes: cluster.timeline ? cluster.timeline.episodes : [] }));
  const rest = all.splice(SERIES_COLOURS.length);
  if (rest.length === 0) return all;
  const episodes = rest[0].episodes.map((_, bin) => sum(rest.map((one) => one.episodes[bin])));
  return [...all, { id: null, mechanism: null, site: null, episodes }];
}

/**
 * What changed from each run of reports to the next.
 * @param {HostHistory["reports"]} reports
 */
function reportRows(reports) {
  const rows = reports.map(({ first, last, labels }, index) => {
    const before = index > 0 ? reports[index - 1].labels : {};
    const changed = Object.keys({ ...before, ...labels }).filter((key) => before[key] !== labels[key]);
    const chips = labelChips(Object.fromEntries(changed.map((key) => [key, labels[key] || "(gone)"])), pageLinks);
    return el(
      "tr",
      el("td.time", when(first)),
      el("td.time", when(last)),
      el("td", chips || el("span.faint", "no change")),
    );
  });
  return rows.reverse();
}

/** @param {HostHistory} history */
export function hostView(history) {
  const { host, labels, axis, clusters, suspect, reports } = history;
  const series = seriesOf(clusters);
  const colours = coloursOf(series);
  const rows = clusters.map((cluster) =>
    el(
      "tr",
      el("td.name", link(pageLinks.cluster(cluster.id), clusterName(cluster))),
      el(
        "td.trend",
        axis && cluster.timeline && sparkline(cluster.timeline.episodes, colours.get(cluster.id) || OTHERS_COLOUR),
      ),
      [number(cluster.count), number(cluster.episodes), when(cluster.last_seen)].map((text) => el("td.number", text)),
    ),
  );
  const crashes = `${counted(history.case_count, "case")} in ${counted(history.cluster_count, "cluster")}.`;
  const verdict = history.studied
    ? "The study found nothing unusual about this host."
    : "The study is still running, so whether this host is unusual is not yet known.";
  /** @param {number} listed @param {number} count @param {string} which */
  const bound = (listed, count, which) =>
    listed < count && el("p.faint", `These are the ${number(listed)} ${which} of ${number(count)}.`);
  const latest = { ...(reports.length > 0 ? reports[reports.length - 1].labels : {}), ...labels };
  delete latest.host;
  return [
    el("p.kicker", "Host"),
    el("h1", host, " ", suspect && badge(suspect.verdict)),
    el("p.lead", crashes, " ", suspect ? suspect.reason : verdict),
    labelChips(latest, pageLinks),
    clusters.length > 0 &&
      card(
        "What crashed here",
        axis && stackedCurve(axis, series),
        table(["Cluster", axis ? "Trend" : "", "#Cases", "#Episodes", "#Last (UTC)"], rows),
        bound(clusters.length, history.cluster_count, "largest"),
      ),
    reports.length > 0 &&
      card(
        "What its collector reported",
        table(["From (UTC)", "Until", "Labels, where they changed"], reportRows(reports)),
        bound(reports.length, history.report_count, "latest"),
      ),
  ];
}
