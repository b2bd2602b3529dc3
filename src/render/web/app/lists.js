// The views that only the server has: lists of cases, and a host's history.

import { OTHERS_COLOUR, sparkline } from "../views/charts.js";
import { button, card, el, fill, link, set, table } from "../views/dom.js";
import { coloursOf, stackedCurve } from "../views/overview.js";
import { badge, clusterName, counted, labelChips, number, sum, when } from "../views/words.js";
import { ask, currentFilter, pageLinks } from "./place.js";

const PAGE_SIZE = 15;

/** @param {CaseSummary} crash @param {CaseSummary[]} listed @param {boolean} withHost @param {boolean} withCluster */
function caseRow(crash, listed, withHost, withCluster) {
  const { host, ...others } = crash.labels;
  // Only a few labels fit, so those that differ between the listed cases come first.
  /** @param {string} key */
  const shared = (key) => Number(listed.every((other) => other.labels[key] === others[key]));
  const labels = Object.keys(others)
    .sort((a, b) => shared(a) - shared(b))
    .map((key) => `${key}=${others[key]}`);
  return el(
    "tr",
    el("td", link(pageLinks.case(crash.id), el("code", crash.id.slice(0, 16)))),
    el("td.time", when(crash.time)),
    withHost && el("td.host", host && link(pageLinks.host(host), host)),
    withCluster && el("td.name", link(pageLinks.cluster(crash.cluster), clusterName(crash))),
    set(el("td.faint.labels", labels.join("  ")), { title: labels.join("\n") }),
  );
}

/**
 * The newest cases, a page at a time.
 * @param {string[][]} query Is added to the filter.
 */
export async function casesCard(query) {
  const [withHost, withCluster] = ["host", "cluster"].map((column) => !query.some(([key]) => key === column));
  // Values of one label are ORed, so a host in the filter would add its cases to this host's.
  const filter = [...currentFilter()].filter(([, value]) => withHost || !/^host=/i.test(value));
  const content = el("div.cases");
  /** @param {number} offset */
  async function turnTo(offset) {
    /** @type {CaseList} */
    const { total, cases } = await ask("cases", [
      ...filter,
      ...query,
      ["limit", `${PAGE_SIZE}`],
      ["offset", `${offset}`],
    ]);
    /** @param {string} name @param {number} to */
    const turner = (name, to) =>
      button("button", name, () => turnTo(to).catch((error) => fill(content, el("p.problem", error.message))));
    if (cases.length === 0) return fill(content, el("p.faint", "There are none."));
    fill(
      content,
      table(
        ["Case", "Time (UTC)", ...(withHost ? ["Host"] : []), ...(withCluster ? ["Cluster"] : []), "Labels"],
        cases.map((crash) => caseRow(crash, cases, withHost, withCluster)),
      ),
      el(
        "div.spread",
        el("span.faint", `${number(offset + 1)} to ${number(offset + cases.length)} of ${number(total)}, newest first`),
        el(
          "span",
          offset > 0 && turner("Newer", offset - PAGE_SIZE),
          offset + cases.length < total && turner("Older", offset + PAGE_SIZE),
        ),
      ),
    );
  }
  await turnTo(0);
  return card("Cases", content);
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
export function hostView({ host, labels, axis, clusters, suspect, reports }) {
  const colours = coloursOf(clusters);
  const rows = clusters.map((cluster) =>
    el(
      "tr",
      el("td.name", link(pageLinks.cluster(cluster.id), clusterName(cluster))),
      el(
        "td",
        axis && cluster.timeline && sparkline(cluster.timeline.episodes, colours.get(cluster.id) || OTHERS_COLOUR),
      ),
      [number(cluster.count), number(cluster.episodes), when(cluster.last_seen)].map((text) => el("td.number", text)),
    ),
  );
  const cases = sum(clusters.map((cluster) => cluster.count));
  const crashes = `${counted(cases, "case")} in ${counted(clusters.length, "cluster")}.`;
  const latest = { ...(reports.length > 0 ? reports[reports.length - 1].labels : {}), ...labels };
  delete latest.host;
  return [
    el("p.kicker", "Host"),
    el("h1", host, " ", suspect && badge(suspect.verdict)),
    el("p.lead", crashes, " ", suspect ? suspect.reason : "The study found nothing unusual about this host."),
    labelChips(latest, pageLinks),
    clusters.length > 0 &&
      card(
        "What crashed here",
        axis && stackedCurve(axis, clusters),
        table(["Cluster", axis ? "Trend" : "", "#Cases", "#Episodes", "#Last (UTC)"], rows),
      ),
    reports.length > 0 &&
      card(
        "What its collector reported",
        table(["From (UTC)", "Until", "Labels, where they changed"], reportRows(reports)),
      ),
  ];
}
