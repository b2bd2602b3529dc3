// What the search box finds.

import { card, el, link, set, table } from "../views/dom.js";
import { shortName } from "../views/names.js";
import { clusterName, counted, idCode, number, when } from "../views/words.js";
import { ask } from "./api.js";
import { CASES_ON_A_PAGE, caseListCard, pagedList } from "./cases.js";
import { currentFilter, currentPlace, hrefOf, offsetInUrl, pageLinks } from "./place.js";

const FOUND_CLUSTERS_ON_A_PAGE = 15;
/** A shorter text is more likely a word than the start of an id. */
const MIN_ID_START = 4;

/**
 * The text, with some of what is round it.
 * @param {string} value @param {string} text
 */
function inContext(value, text) {
  const whole = shortName(value).toLowerCase().includes(text.toLowerCase()) ? shortName(value) : value;
  const start = Math.max(0, whole.toLowerCase().indexOf(text.toLowerCase()));
  const [before, after] = [whole.slice(0, start), whole.slice(start + text.length)];
  return [
    before.length > 50 ? `…${before.slice(-45)}` : before,
    el("mark", whole.slice(start, start + text.length)),
    after.length > 50 ? `${after.slice(0, 45)}…` : after,
  ];
}

/** @param {FoundCluster} cluster @param {string} text */
function foundRow(cluster, text) {
  const value = cluster.value && set(el("code", inContext(cluster.value, text)), { title: cluster.value });
  return el(
    "tr",
    el("td.name", link(pageLinks.cluster(cluster.id), clusterName(cluster)), " ", el("span.faint", idCode(cluster.id))),
    el("td.wrap.found", el("span.faint", cluster.field), " ", value),
    el("td.number", number(cluster.count)),
    el("td.number.faint", when(cluster.last_seen)),
  );
}

/** @param {SearchResult} found @param {string} text */
function idsStarting(found, text) {
  /** @param {{id: string}[]} items @param {(id: string) => ?string} linkTo */
  const among = (items, linkTo) =>
    items.filter(({ id }) => id.toLowerCase().startsWith(text.toLowerCase())).map(({ id }) => linkTo(id));
  return [...among(found.clusters, pageLinks.cluster), ...among(found.cases, pageLinks.case)];
}

export async function searchPage() {
  const text = (currentPlace().state.get("q") || "").trim();
  const filter = currentFilter();
  /** @param {[number, number]} cases @param {[number, number]} clusters @returns {Promise<SearchResult>} */
  function search([offset, limit], [clusterOffset, clusterLimit]) {
    const pages = { offset, limit, cluster_offset: clusterOffset, cluster_limit: clusterLimit };
    return ask("search", [...filter, ["q", text], ...Object.entries(pages).map(([key, value]) => [key, `${value}`])]);
  }
  const found = await search(
    [offsetInUrl("page", CASES_ON_A_PAGE), CASES_ON_A_PAGE],
    [offsetInUrl("cluster_page", FOUND_CLUSTERS_ON_A_PAGE), FOUND_CLUSTERS_ON_A_PAGE],
  );
  const byId = idsStarting(found, text);
  const isOneThing =
    found.case_count === 1 || (found.cluster_count === 1 && found.clusters.some(({ field }) => field === "cluster id"));
  if (byId.length === 1 && byId[0] && isOneThing && text.length >= MIN_ID_START && found.hosts.length === 0) {
    location.replace(byId[0]);
    return null;
  }

  const everywhere = link(hrefOf("search", "", new URLSearchParams({ q: text })), "Search without the filter");
  const clusters = pagedList({
    key: "cluster_page",
    size: FOUND_CLUSTERS_ON_A_PAGE,
    names: ["Previous", "Next"],
    first: found,
    fetch: (offset) => search([0, 0], [offset, FOUND_CLUSTERS_ON_A_PAGE]),
    count: (page) => [page.cluster_count, page.clusters.length],
    draw: (page) =>
      table(
        ["Cluster", "Found in", "#Cases found", "#Last (UTC)"],
        page.clusters.map((cluster) => foundRow(cluster, text)),
      ),
  });
  /** @param {SearchResult} page */
  const asList = (page) => ({ total: page.case_count, cases: page.cases });
  const moreCases = (/** @type {number} */ offset) => search([offset, CASES_ON_A_PAGE], [0, 0]).then(asList);
  const hosts = found.hosts.map((host) => set(link(pageLinks.host(host), host), { class: "chip" }));
  return [
    el("p.kicker", "Search"),
    el("h1", text),
    el(
      "p.lead",
      found.case_count > 0
        ? `${counted(found.case_count, "case")} in ${counted(found.cluster_count, "cluster")}. `
        : "No case has that text in a function, message, module, label, host or id. ",
      byId.length > 1 && "As an id it is ambiguous: several ids start with it. ",
      filter.toString() && ["The filter applies. ", everywhere],
    ),
    hosts.length > 0 && card("Hosts", el("p.chips.hosts", hosts)),
    found.case_count > 0 && [
      card("Clusters", set(clusters, { class: "found-clusters" })),
      caseListCard(asList(found), moreCases, { withHost: true, withCluster: true }),
    ],
  ];
}
