// The table of clusters. The served page and the report each supply its rows in their own way.

import { OTHERS_COLOUR, sparkline } from "./charts.js";
import { partName, statusBadge, triageOf } from "./cluster.js";
import { button, el, fill, firstFew, input, labelCells, link, pager, problemLine, set } from "./dom.js";
import { shortName } from "./names.js";
import {
  badge,
  clusterName,
  counted,
  dayOf,
  endName,
  featureName,
  findingName,
  number,
  onsetName,
  when,
} from "./words.js";

export const CLUSTERS_ON_A_PAGE = 25;
const MAX_PRINTED_ROWS = 300;

/**
 * Each cluster, followed by its parts.
 * @param {StudiedCluster[]} clusters
 */
export function familiesOf(clusters) {
  /** @type {StudiedCluster[][]} */
  const families = [];
  for (const cluster of clusters) {
    const last = families[families.length - 1];
    if (last && last[0].id === cluster.parent) last.push(cluster);
    else families.push([cluster]);
  }
  return families;
}

/** @param {ClusterPage} study @param {StudiedCluster} cluster @param {string} colour @param {Links} links */
function clusterRow(study, cluster, colour, links) {
  const triage = triageOf(study, cluster);
  const remarks = [
    cluster.parts.length > 0 && `a mixture of ${cluster.parts.length}`,
    cluster.onset && `${onsetName(cluster)} ${dayOf(new Date(cluster.onset))}`,
    cluster.end && `${endName(cluster)} ${dayOf(new Date(cluster.end))}`,
    cluster.rhythm && "periodic",
    cluster.introduced && `since ${featureName(cluster.introduced)}`,
    cluster.origin && `from ${shortName(cluster.origin, 40)}`,
    cluster.from_logs > 0 && `${number(cluster.from_logs)} from logs`,
    cluster.loops.length > 0 && counted(cluster.loops.length + cluster.loops_left_out, "crash loop"),
    triage && counted(triage.note_count, "note"),
  ].filter(Boolean);
  const name = cluster.parent ? ["↳ the part ", partName(cluster)] : clusterName(cluster);
  return el(
    cluster.parent ? "tr.part" : "tr",
    el(
      "td.name",
      link(links.cluster(cluster.id), name),
      " ",
      statusBadge(triage),
      remarks.length > 0 && el("div.faint.aside", remarks.join(" · ")),
    ),
    el("td", badge(cluster.verdict)),
    el(
      "td.cause",
      cluster.findings.map((finding) => el("div", findingName(finding))),
    ),
    study.axis && el("td.trend", cluster.timeline && sparkline(cluster.timeline.episodes, colour)),
    [cluster.count, cluster.episodes, cluster.hosts].map((count) => el("td.number", count > 0 ? number(count) : "–")),
    study.axis && el("td.number.faint.when", when(cluster.last_seen)),
  );
}

/**
 * The box that narrows the table, and the table.
 * @param {ClusterPage} first @param {Listing} listing @param {Map<string, string>} colours @param {Links} links
 */
export function clusterTable(first, listing, colours, links) {
  const search = input("find", "Narrow the table", {
    type: "search",
    placeholder: "Narrow by site, cause, status, assignee…",
    value: listing.get("find"),
  });
  const [head, body, foot] = [el("thead"), el("tbody"), el("div")];
  let latest = 0;

  /** @param {Record<string, string>} changes @param {boolean} isStep Whether Back should undo it. */
  async function choose(changes, isStep) {
    listing.set({ page: "", ...changes }, isStep);
    const asked = ++latest;
    set(body, { "aria-busy": "true" });
    const answer = await listing.fetch().catch((error) => new Error(error.message));
    if (asked !== latest) return;
    set(body, { "aria-busy": "false" });
    if (answer instanceof Error) fill(foot, problemLine(answer));
    else draw(answer);
  }

  /** @param {string} title @param {string} key */
  function sorter(title, key) {
    const isChosen = key === listing.get("sort");
    const sort = button("button.sort", title, () => choose({ sort: isChosen ? "" : key }, true));
    return set(el("th.number", sort), { "aria-sort": isChosen ? "descending" : "none" });
  }

  /** @param {ClusterPage} page */
  function draw(page) {
    const names = ["Cluster", "Verdict", "Rate is raised by", ...(page.axis ? ["Trend"] : [])];
    const sortable = Object.entries({ Cases: "cases", Episodes: "episodes", Hosts: "hosts" });
    if (page.axis) sortable.push(["Last (UTC)", "last"]);
    fill(
      head,
      el(
        "tr",
        names.map((title) => el("th", title)),
        sortable.map(([title, key]) => sorter(title, key)),
      ),
    );
    const headings = [...names.map(() => ""), ...sortable.map(([title]) => title)];
    /** @param {StudiedCluster[]} family */
    function rowsOf(family) {
      const colour = colours.get(family[0].id) || OTHERS_COLOUR;
      const rows = el(
        "tbody",
        family.map((cluster) => clusterRow(page, cluster, colour, links)),
      );
      labelCells(rows, headings);
      return [...rows.children];
    }
    const families = familiesOf(page.clusters);
    const place = { total: page.total, offset: page.offset, shown: families.length, size: CLUSTERS_ON_A_PAGE };
    fill(
      foot,
      firstFew(body, families, CLUSTERS_ON_A_PAGE, rowsOf, MAX_PRINTED_ROWS),
      page.total === 0 && el("p.faint", "No cluster matches."),
      page.total > families.length &&
        pager(place, ["Previous", "Next"], (to) => choose({ page: to > 1 ? String(to) : "" }, true)),
    );
  }

  search.addEventListener("input", () => choose({ find: search.value }, false));
  draw(first);
  return { search, table: [el("div.scroll", el("table.clusters.listing", head, body)), foot] };
}
