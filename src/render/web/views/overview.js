// The whole study: conclusions first, then the clusters.

import { OTHERS_COLOUR, SERIES_COLOURS, curve } from "./charts.js";
import { clusterTable } from "./cluster_table.js";
import { card, el, firstFew, link, set } from "./dom.js";
import { forestPlot } from "./rates.js";
import { caveats, clusterName, counted, featureName, findingName, number, plainClusterName } from "./words.js";

/**
 * Each of the first series has a colour of its own, in the curve and in the table.
 * @param {Series[]} series
 */
export const coloursOf = (series) =>
  new Map(series.slice(0, SERIES_COLOURS.length).map(({ id }, rank) => [id || "", SERIES_COLOURS[rank]]));

/** @param {Axis} axis @param {Series[]} series Busiest first. */
export function stackedCurve(axis, series) {
  const bars = series.map((one, rank) => ({
    label: one.id ? plainClusterName(one) : "all other clusters",
    data: one.episodes,
    backgroundColor: SERIES_COLOURS[rank] || OTHERS_COLOUR,
  }));
  return curve(axis, "Episodes", bars, {});
}

/** @param {Feature[]} causes */
const namesOf = (causes) =>
  causes
    .flatMap((feature) => [featureName(feature), feature.value.replace("@", " version ")])
    // A bare number, such as the 2 of "cage 2", could match a count.
    .filter((name) => !/^\d+$/.test(name));

/**
 * Sets the first mention of each name in bold.
 * @param {string} sentence @param {(?string)[]} names @returns {Child}
 */
function emphasised(sentence, [name, ...others]) {
  const at = name ? ` ${sentence}`.indexOf(` ${name}`) : -1;
  if (!name || at < 0) return others.length > 0 ? emphasised(sentence, others) : sentence;
  return [sentence.slice(0, at), el("b", name), emphasised(sentence.slice(at + name.length), others)];
}

/** @param {Conclusion} conclusion @param {Links} links */
function conclusionItem({ sentence, cluster: id, host, verdict, back_again: isBack, causes, clusters }, links) {
  const chips = el("span");
  const moreChips = firstFew(chips, clusters, 6, (cluster) => [
    set(link(links.cluster(cluster.id), clusterName(cluster)), { class: "chip" }),
    " ",
  ]);
  const hostPage = host && links.host(host);
  return el(
    `li.${isBack ? "back-again" : verdict}`,
    el(
      "div",
      el("p", emphasised(sentence, [...new Set([isBack ? "Back again:" : host, ...namesOf(causes)])])),
      clusters.length > 0 && el("p.aside", chips, moreChips),
    ),
    el("p.onward", id && link(links.cluster(id), "The evidence"), hostPage && link(hostPage, "The host")),
  );
}

/**
 * The findings with the most episodes at stake.
 * @param {PagedStudy} study @param {Links} links
 */
function ratiosCard({ overview: { ratios, ratio_count: count }, overall }, links) {
  /** @type {{name: Child, finding: Finding}[]} */
  const rows = ratios.map((finding) => {
    const cluster = link(links.cluster(finding.cluster.id), el("span.aside", plainClusterName(finding.cluster)));
    return { name: [el("b", findingName(finding)), " ", cluster], finding };
  });
  if (overall) {
    const pooled = el("span.aside.faint", `${counted(overall.clusters, "cluster")} together`);
    rows.push({ name: [el("b", findingName(overall)), " ", pooled], finding: overall });
  }
  rows.sort((a, b) => b.finding.excess_episodes - a.finding.excess_episodes);
  const rest =
    count > ratios.length && el("p.faint", `${number(count - ratios.length)} more have fewer episodes at stake.`);
  return rows.length > 0 && card("Rate ratios", forestPlot(rows), rest);
}

/** @param {PagedStudy} study @param {ClusterPage} first @param {Listing} listing @param {Links} links */
function clustersCard({ axis, overview: whole }, first, listing, links) {
  const { search, table } = clusterTable(first, listing, coloursOf(whole.curve), links);
  return el(
    "section.card",
    el("div.spread", el("h3", "Clusters"), (whole.cluster_count > 8 || search.value) && search),
    axis ? stackedCurve(axis, whole.curve) : el("p.faint", "No case has a time, so there are no trends."),
    table,
    el(
      "p.faint.aside",
      "An episode is a run of identical crashes on one host, at most 30 minutes apart: a crash loop counts once.",
    ),
  );
}

/** @param {PagedStudy} study @param {ClusterPage} first @param {Listing} listing @param {Links} links */
export function overview(study, first, listing, links) {
  const list = el("ol.conclusions");
  const more = firstFew(list, study.conclusions, 8, (conclusion) => conclusionItem(conclusion, links));
  return [
    card("Conclusions", list, more),
    caveats(study.warnings),
    ratiosCard(study, links),
    clustersCard(study, first, listing, links),
  ];
}
