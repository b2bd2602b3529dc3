// The whole study: conclusions first, then every cluster.

import { OTHERS_COLOUR, SERIES_COLOURS, curve, sparkline } from "./charts.js";
import { partName, statusBadge, triageOf } from "./cluster.js";
import { button, card, el, fill, firstFew, input, link, set } from "./dom.js";
import { forestPlot } from "./rates.js";
import {
  badge,
  caveats,
  clusterName,
  counted,
  dayOf,
  endName,
  onsetName,
  featureName,
  findingName,
  number,
  sum,
  when,
} from "./words.js";

/** @type {Record<string, (cluster: Cluster) => number>} */
const SORT_KEYS = {
  cases: (cluster) => cluster.count,
  episodes: (cluster) => cluster.episodes,
  hosts: (cluster) => cluster.hosts,
  last: (cluster) => Date.parse(cluster.last_seen || "") || 0,
};

/**
 * The clusters with most episodes get a colour each, in the curve and in the table.
 * @param {Cluster[]} clusters
 */
export function coloursOf(clusters) {
  const busiest = [...clusters].sort((a, b) => b.episodes - a.episodes).slice(0, SERIES_COLOURS.length);
  return new Map(busiest.map((cluster, rank) => [cluster.id, SERIES_COLOURS[rank]]));
}

/** @param {Axis} axis @param {Cluster[]} clusters */
export function stackedCurve(axis, clusters) {
  const colours = coloursOf(clusters);
  const others = Array(axis.bins).fill(0);
  const series = [];
  for (const { id, title, timeline } of clusters) {
    const data = timeline ? timeline.episodes : [];
    const backgroundColor = colours.get(id);
    if (backgroundColor) series.push({ label: title.slice(0, 70), data, backgroundColor });
    else data.forEach((count, bin) => (others[bin] += count));
  }
  if (sum(others) > 0) series.push({ label: "all other clusters", data: others, backgroundColor: OTHERS_COLOUR });
  return curve(axis, "Episodes", series, {});
}

/**
 * The clusters that the conclusions name come first, and the rest keep their order.
 * @param {AnnotatedStudy} study @param {StudiedCluster[]} clusters
 */
export function byUrgency({ conclusions: named }, clusters) {
  /** @param {StudiedCluster} cluster */
  const rank = ({ id, parts }) =>
    named.findIndex(({ cluster }) => cluster === id || parts.includes(cluster || "")) + 1 || named.length + 1;
  return clusters
    .map((cluster) => ({ cluster, rank: rank(cluster) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ cluster }) => cluster);
}

/**
 * The clusters that hold each case exactly once. A part is included only if it is listed without its mixture.
 * @param {StudiedCluster[]} clusters
 */
const outermost = (clusters) => clusters.filter((cluster) => !cluster.parent || clusters.length === 1);

/** @param {AnnotatedStudy} study */
export function summaryLine({ clusters, fleet_hosts: fleet }) {
  const whole = outermost(clusters);
  const cases = sum(whole.map((cluster) => cluster.count));
  const times = whole
    .flatMap((cluster) => [cluster.first_seen, cluster.last_seen])
    .filter(Boolean)
    .sort();
  const span = times.length > 0 ? `, from ${when(times[0])} to ${when(times[times.length - 1])} UTC` : "";
  const compared = fleet > 0 ? ` Compared with a fleet of ${counted(fleet, "host")}.` : "";
  return `${counted(cases, "case")} in ${counted(whole.length, "cluster")}${span}.${compared}`;
}

/** @param {StudiedCluster} cluster */
const causesOf = (cluster) =>
  cluster.findings
    .flatMap((finding) => [finding, ...finding.and])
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

/** @param {AnnotatedStudy} study @param {Links} links */
function conclusions(study, links) {
  const clusters = new Map(study.clusters.map((cluster) => [cluster.id, cluster]));
  /** @param {string[]} ids */
  function clusterChips(ids) {
    const chips = el("span");
    const known = ids.flatMap((id) => clusters.get(id) || []);
    const rest = firstFew(chips, known, 6, (cluster) => [
      set(link(links.cluster(cluster.id), clusterName(cluster)), { class: "chip" }),
      " ",
    ]);
    return el("p.aside", chips, rest);
  }
  const list = el("ol.conclusions");
  const more = firstFew(list, study.conclusions, 8, ({ sentence, cluster: id, host }) => {
    const suspect = study.suspect_hosts.find((entry) => entry.host === host);
    const subject = suspect || clusters.get(id || "");
    const hostPage = host && links.host(host);
    const causes = subject && "findings" in subject ? causesOf(subject) : [];
    return el(
      `li.${subject ? subject.verdict : "undetermined"}`,
      el(
        "div",
        el("p", emphasised(sentence, [...new Set([host, ...causes])])),
        !id && suspect && clusterChips(suspect.clusters),
      ),
      el("p.onward", id && link(links.cluster(id), "The evidence"), hostPage && link(hostPage, "The host")),
    );
  });
  return card("Conclusions", list, more);
}

/**
 * Every finding, with the most episodes at stake first.
 * @param {AnnotatedStudy} study @param {Links} links
 */
function ratiosCard({ clusters, overall }, links) {
  /** @type {{name: Child, finding: Finding}[]} */
  const rows = clusters
    .filter((cluster) => cluster.parts.length === 0)
    .flatMap((cluster) =>
      cluster.findings.map((finding) => ({
        name: [el("b", findingName(finding)), " ", link(links.cluster(cluster.id), el("span.aside", cluster.title))],
        finding,
      })),
    );
  if (overall) {
    const pooled = el("span.aside.faint", `${counted(overall.clusters, "cluster")} together`);
    rows.push({ name: [el("b", findingName(overall)), " ", pooled], finding: overall });
  }
  rows.sort((a, b) => b.finding.excess_episodes - a.finding.excess_episodes);
  return rows.length > 0 && card("Rate ratios", forestPlot(rows));
}

/** @param {AnnotatedStudy} study @param {StudiedCluster} cluster @param {string} colour @param {Links} links */
function clusterRow(study, cluster, colour, links) {
  const triage = triageOf(study, cluster);
  const remarks = [
    cluster.parts.length > 0 && `a mixture of ${cluster.parts.length}`,
    cluster.onset && `${onsetName(cluster)} ${dayOf(new Date(cluster.onset))}`,
    cluster.end && `${endName(cluster)} ${dayOf(new Date(cluster.end))}`,
    cluster.rhythm && "periodic",
    cluster.loops.length > 0 && counted(cluster.loops.length, "crash loop"),
    triage && counted(triage.notes.length, "note"),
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
    study.axis && el("td", cluster.timeline && sparkline(cluster.timeline.episodes, colour)),
    [cluster.count, cluster.episodes, cluster.hosts].map((count) => el("td.number", count > 0 ? number(count) : "–")),
    study.axis && el("td.number.faint", when(cluster.last_seen)),
  );
}

/**
 * @param {AnnotatedStudy} study @param {Links} links
 * @param {URLSearchParams} state Holds the search and the order. @param {() => void} changed
 */
function clusterTable(study, links, state, changed) {
  const whole = outermost(study.clusters);
  const colours = coloursOf(whole);
  const search = input("find", "Find a cluster", {
    type: "search",
    placeholder: "Find a function, cause, verdict…",
    value: state.get("find") || "",
  });
  const [head, body, foot] = [el("thead"), el("tbody"), el("div")];

  /** @param {string} key @param {string} value */
  function choose(key, value) {
    if (value) state.set(key, value);
    else state.delete(key);
    changed();
    draw();
  }

  function draw() {
    const order = Object.keys(SORT_KEYS).find((key) => key === state.get("sort"));
    /** @param {string} title @param {string} key */
    const sorter = (title, key) =>
      set(
        el(
          "th.number",
          button("button.sort", title, () => choose("sort", key === order ? "" : key)),
        ),
        { "aria-sort": key === order ? "descending" : "none" },
      );
    const names = ["Cluster", "Verdict", "Rate is raised by", study.axis && "Trend"];
    const titles = names.map((title) => title && el("th", title));
    fill(
      head,
      el(
        "tr",
        titles,
        sorter("Cases", "cases"),
        sorter("Episodes", "episodes"),
        sorter("Hosts", "hosts"),
        study.axis && sorter("Last (UTC)", "last"),
      ),
    );

    const words = search.value.toLowerCase().split(/\s+/);
    /** @param {StudiedCluster} cluster */
    const matches = (cluster) => {
      const { id, mechanism, site, message, verdict, programs, findings } = cluster;
      const status = (triageOf(study, cluster) || { status: "open" }).status;
      const text = [id, mechanism, site, message, verdict, status, programs, findings.map(findingName)]
        .join(" ")
        .toLowerCase();
      return words.every((word) => text.includes(word));
    };
    const sorted = order
      ? [...whole].sort((a, b) => SORT_KEYS[order](b) - SORT_KEYS[order](a))
      : byUrgency(study, whole);
    const families = sorted
      .map((cluster) => [
        cluster,
        ...(cluster.parts.length > 0 ? study.clusters.filter((part) => part.parent === cluster.id) : []),
      ])
      .filter((family) => family.some(matches));
    const more = firstFew(body, families, 20, (family) =>
      family.map((cluster) => clusterRow(study, cluster, colours.get(family[0].id) || OTHERS_COLOUR, links)),
    );
    fill(foot, more, families.length === 0 && el("p.faint", "No cluster matches."));
  }

  search.addEventListener("input", () => choose("find", search.value));
  draw();
  return el(
    "section.card",
    el("div.spread", el("h3", "Clusters"), (whole.length > 8 || search.value) && search),
    study.axis ? stackedCurve(study.axis, whole) : el("p.faint", "No case has a time, so there are no trends."),
    el("div.scroll", el("table.clusters", head, body)),
    foot,
    el(
      "p.faint.aside",
      "An episode is a run of identical crashes on one host, at most 30 minutes apart: a crash loop counts once.",
    ),
  );
}

/** @param {AnnotatedStudy} study @param {Links} links @param {URLSearchParams} state @param {() => void} changed */
export function overview(study, links, state, changed) {
  return [
    conclusions(study, links),
    caveats(study.warnings),
    ratiosCard(study, links),
    clusterTable(study, links, state, changed),
  ];
}
