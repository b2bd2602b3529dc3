// The report: the overview, then each cluster in turn, from data that the page itself holds.

import { typicalCase } from "./views/case.js";
import { clusterBody, clusterTitle, noteList, triageOf } from "./views/cluster.js";
import { familiesOf } from "./views/cluster_table.js";
import { card, el, fill, firstFew, folded, set } from "./views/dom.js";
import { overview } from "./views/overview.js";
import { counted, findingName, number, when } from "./views/words.js";

const OPEN_AT_FIRST = 12;

/** @type {ReportData} */
const report = JSON.parse(document.querySelectorAll("#data")[0].textContent || "");
const listed = new Set(report.clusters.map(({ id }) => id));
/** @type {Links} */
const anchors = {
  cluster: (id) => (listed.has(id) ? `#cluster-${id}` : null),
  host: () => null,
  case: () => null,
  label: () => null,
};

/** @type {Record<string, (cluster: Cluster) => number>} */
const SORT_KEYS = {
  cases: (cluster) => cluster.count,
  episodes: (cluster) => cluster.episodes,
  hosts: (cluster) => cluster.hosts,
  last: (cluster) => Date.parse(cluster.last_seen || "") || 0,
};

/**
 * The table's order and search. The fragment of the URL is taken by the links to clusters.
 * @type {Record<string, string>}
 */
const choices = { sort: "", find: "" };

/** @returns {ClusterPage} */
function chosenClusters() {
  const words = choices.find.toLowerCase().split(/\s+/);
  /** @param {StudiedCluster} cluster */
  function matches(cluster) {
    const { id, mechanism, site, message, verdict, programs, findings } = cluster;
    const { status, assignee } = triageOf(report, cluster) || { status: "open", assignee: "" };
    const text = [id, mechanism, site, message, verdict, status, assignee, programs, findings.map(findingName)].join(
      " ",
    );
    return words.every((word) => text.toLowerCase().includes(word));
  }
  const families = familiesOf(report.clusters).filter((family) => family.some(matches));
  const key = SORT_KEYS[choices.sort];
  if (key) families.sort(([a], [b]) => key(b) - key(a));
  return { ...report, clusters: families.flat(), total: families.length };
}

/** @type {Listing} */
const listing = {
  get: (key) => choices[key],
  set: (changes) => Object.assign(choices, changes),
  fetch: async () => chosenClusters(),
};

/** @param {StudiedCluster} cluster @param {boolean} open */
function chapter(cluster, open) {
  const example = report.typical_cases[cluster.id];
  const triage = report.triage[cluster.id];
  const content = () => [
    clusterBody(report, cluster, anchors),
    example
      ? typicalCase(example, anchors)
      : el("p.faint", "Its host map and typical case are left out, to keep the report small."),
    triage && card("Notes", noteList(triage)),
  ];
  const title = el("h2", clusterTitle(report, cluster), " ", el("code.faint.id", cluster.id));
  return set(folded(title, content, open), { id: `cluster-${cluster.id}`, class: "chapter" });
}

const chapters = el("div");
const moreChapters = firstFew(
  chapters,
  report.clusters,
  40,
  (cluster) => chapter(cluster, report.clusters.indexOf(cluster) < OPEN_AT_FIRST),
  0,
);
const leftOut = report.total - familiesOf(report.clusters).length;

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
  el("p.lead", report.overview.summary),
  report.selection && el("p.selection", report.selection),
  leftOut > 0 &&
    el(
      "p.selection",
      `The report lists the ${number(report.total - leftOut)} most urgent of ${counted(report.total, "cluster")}.`,
    ),
  report.clusters.length > 0
    ? overview(report, chosenClusters(), listing, anchors)
    : card("Conclusions", el("p", "There are no crashes to report.")),
  chapters,
  moreChapters,
);
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
