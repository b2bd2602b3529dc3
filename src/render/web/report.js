// The report: the overview, then each cluster in turn, from data that the page itself holds.

import { typicalCase } from "./views/case.js";
import { clusterBody, clusterTitle, noteList } from "./views/cluster.js";
import { card, el, fill, firstFew, folded, set } from "./views/dom.js";
import { byUrgency, overview, summaryLine } from "./views/overview.js";
import { when } from "./views/words.js";

const OPEN_AT_FIRST = 12;

/** @type {ReportData} */
const report = JSON.parse(document.querySelectorAll("#data")[0].textContent || "");
/** @type {Links} */
const anchors = { cluster: (id) => `#cluster-${id}`, host: () => null, case: () => null, label: () => null };

/** @param {StudiedCluster} cluster @param {boolean} open */
function chapter(cluster, open) {
  const example = report.typical_cases[cluster.id];
  const triage = report.triage[cluster.id];
  const content = () => [
    clusterBody(report, cluster, anchors),
    example
      ? typicalCase(example, anchors)
      : el("p.faint", "Its host map and typical case are left out, to keep the report small."),
    triage && card("Notes", noteList(triage.notes)),
  ];
  const title = el("h2", clusterTitle(report, cluster), " ", el("code.faint.id", cluster.id));
  return set(folded(title, content, open), { id: `cluster-${cluster.id}`, class: "chapter" });
}

const chapters = el("div");
const clustersInOrder = byUrgency(report, report.clusters);
const moreChapters = firstFew(chapters, clustersInOrder, 40, (cluster) =>
  chapter(cluster, clustersInOrder.indexOf(cluster) < OPEN_AT_FIRST),
);

/** @param {string} fragment */
function reveal(fragment) {
  if (!fragment.startsWith("#cluster-")) return;
  if (!document.getElementById(fragment.slice(1)) && moreChapters && moreChapters.isConnected) moreChapters.click();
  const target = document.getElementById(fragment.slice(1));
  if (target) set(target, { open: "" }).scrollIntoView();
}

fill(
  document.querySelectorAll("main")[0],
  el("p.kicker", `inquest · written ${when(report.as_of)} UTC`),
  el("h1", report.title),
  el("p.lead", summaryLine(report), report.selection && ` Only ${report.selection}.`),
  report.clusters.length > 0
    ? overview(report, anchors, new URLSearchParams(), () => {})
    : card("Conclusions", el("p", "There are no crashes to report.")),
  chapters,
  moreChapters,
);
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
