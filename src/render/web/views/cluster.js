// One cluster: its verdict, findings, curve and host map.

import { OTHERS_COLOUR, SERIES_COLOURS, curve } from "./charts.js";
import { card, el, firstFew, link, svg } from "./dom.js";
import { hostMap } from "./host_map.js";
import { shortName, withShortNames } from "./names.js";
import { buildChart, forestPlot } from "./rates.js";
import {
  badge,
  caveats,
  clusterName,
  counted,
  endName,
  onsetName,
  featureName,
  figures,
  findingName,
  nameCode,
  number,
  percent,
  ratio,
  sum,
  when,
} from "./words.js";

/** @param {{triage: Record<string, Triage>}} study @param {StudiedCluster} cluster @returns {Triage | undefined} */
export const triageOf = (study, cluster) => study.triage[cluster.parent || cluster.id];

/** @param {string} status @param {?string} build */
const statusWords = (status, build) => badge(status, status === "fixed" && build ? `fixed in ${build}` : undefined);

/** @param {Triage | undefined} triage */
export const statusBadge = (triage) =>
  triage && [
    triage.status !== "open" && statusWords(triage.status, triage.build),
    triage.assignee && [" ", badge("assigned", `assigned to ${triage.assignee}`)],
  ];

/** @param {StudiedCluster} cluster */
export function partName({ defined_by: tests }) {
  return tests.map((test) => `${test.present ? "with" : "without"} ${featureName(test)}`).join(", ");
}

/** @param {AnnotatedStudy} study @param {StudiedCluster} cluster */
export function clusterTitle(study, cluster) {
  const part = cluster.parent && el("span.faint", ` ${partName(cluster)}`);
  return [clusterName(cluster), part, " ", badge(cluster.verdict), " ", statusBadge(triageOf(study, cluster))];
}

/** @param {Child} name @param {number} share @param {[number, number]} [interval] */
function shareBar(name, share, interval) {
  const whisker = interval && svg("path", { d: `M${interval[0]} .2v.6m0-.3H${interval[1]}m0-.3v.6` });
  return el(
    interval ? "div.share.own" : "div.share",
    el("span", name),
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, svg("rect", { width: share, height: 1 }), whisker),
    el(
      "span",
      el("b", percent(share)),
      interval && el("span.faint", ` (${percent(interval[0])} to ${percent(interval[1])})`),
    ),
  );
}

/** @param {string} lead @param {Feature[]} features */
function featureList(lead, features) {
  const list = el("span");
  const more = firstFew(list, features, 6, (feature) => [el("code.chip", featureName(feature)), " "]);
  return features.length > 0 && el("p.aside", el("span.faint", lead, " "), list, more);
}

/** @param {Finding} finding @param {Links} links */
function findingBlock(finding, links) {
  const references = { fleet: "The fleet", hosts: "Hosts that crashed", "other-crashes": "Other crashes" };
  return el(
    "div.finding",
    el(
      "div.pair",
      el(
        "div",
        el("h4", link(finding.feature === "host" ? links.host(finding.value) : null, findingName(finding))),
        el("p", finding.sentence),
      ),
      el(
        "div",
        shareBar(
          finding.part ? link(links.cluster(finding.part), "That part") : "This cluster",
          finding.share,
          finding.share_interval,
        ),
        shareBar(references[finding.compared_with], finding.expected_share),
      ),
    ),
    featureList("Statistically indistinguishable from:", finding.ties),
    featureList("Its second feature is indistinguishable from:", finding.and_ties),
    featureList("This explains the apparent correlation with:", finding.explains),
  );
}

/** @param {StudiedCluster} cluster @param {Links} links */
function findingsCard(cluster, links) {
  const traits = cluster.traits.map((trait) =>
    el(
      "li",
      el("code.chip", `${trait.feature} = ${shortName(trait.value)}`),
      el("span.faint", ` ${percent(trait.share)} here, ${percent(trait.share_elsewhere)} elsewhere`),
    ),
  );
  return card(
    "Findings",
    cluster.findings.length > 0 &&
      forestPlot(cluster.findings.map((finding) => ({ name: findingName(finding), finding }))),
    cluster.findings.map((finding) => findingBlock(finding, links)),
    cluster.why_no_finding && el("p", cluster.why_no_finding),
    featureList("All its cases share:", cluster.shared),
    cluster.parts.length > 0 &&
      el(
        "p",
        "Its parts: ",
        cluster.parts.map((id) => [link(links.cluster(id), el("code", id)), " "]),
      ),
    traits.length > 0 && [el("h4", "Distinguishing traits"), el("ul.traits", traits)],
  );
}

/** @param {Axis} axis @param {Timeline} timeline @param {[string, ?string][]} moments */
function clusterCurve(axis, { cases, episodes, hosts = [] }, moments) {
  const repeats = cases.map((count, bin) => Math.max(0, count - episodes[bin]));
  const series = [{ label: "Episodes", data: episodes, backgroundColor: SERIES_COLOURS[0], hidden: false }];
  // One crash loop would flatten the rest of the chart.
  const hidden = Math.max(...repeats) > 3 * Math.max(...episodes);
  if (sum(repeats) > 0)
    series.push({
      label: `Repeats within episodes${hidden ? " (click to show)" : ""}`,
      data: repeats,
      backgroundColor: OTHERS_COLOUR,
      hidden,
    });
  return curve(axis, "Episodes", series, { isAboveMap: hosts.length > 0, legend: series.length > 1, moments });
}

/** @param {RepeatHost[]} hosts @param {Links} links */
function repeatHosts(hosts, links) {
  const list = el("ul");
  const more = firstFew(list, hosts, 3, ({ host, episodes, rate_ratio: times }) =>
    el("li", link(links.host(host), host), `: ${counted(episodes, "episode")}, ${ratio(times)} times its share`),
  );
  return hosts.length > 0 && [el("p", "It keeps coming back on the same hosts:"), list, more];
}

/** @param {StudiedCluster} cluster */
function buildsCard({ timeline, findings, introduced, last_seen_in: last }) {
  const rates = timeline && timeline.builds;
  /** @param {string} lead @param {Feature} build @param {string} doubt @param {?string} furthest */
  const bound = (lead, build, doubt, furthest) =>
    el(
      "p",
      `${lead} `,
      el("b", featureName(build)),
      furthest && furthest !== build.value && `; ${doubt} ${featureName({ ...build, value: furthest })}`,
      ".",
    );
  return (
    (rates || introduced || last) &&
    card(
      "Builds",
      introduced && bound("First seen in", introduced, "it could have come in with", introduced.earliest),
      last && bound("Last seen in", last, "it could have lasted until", last.latest),
      rates && buildChart(rates, findings),
    )
  );
}

/** @param {AnnotatedStudy} study @param {StudiedCluster} cluster @param {Links} links */
function timeCard(study, cluster, links) {
  const { timeline } = cluster;
  const timed = timeline ? sum(timeline.cases) : 0;
  const axis = timed > 0 ? study.axis : null;
  const triage = triageOf(study, cluster);
  /** @type {[string, ?string][]} */
  const moments = [
    [onsetName(cluster), cluster.onset],
    [endName(cluster), cluster.end],
    ["marked fixed", triage && ["fixed", "back-again"].includes(triage.status) ? triage.since : null],
  ];
  const sentences = [cluster.onset_evidence, cluster.end_evidence, cluster.rhythm];
  const loops = el("ul");
  const moreLoops = firstFew(loops, cluster.loops, 3, (loop) =>
    el(
      "li",
      `A crash loop of ${counted(loop.cases, "case")}`,
      loop.host && [" on ", link(links.host(loop.host), loop.host)],
      `, ${when(loop.from)} to ${when(loop.until)}.`,
    ),
  );
  const suspects = new Set(study.suspect_hosts.map((suspect) => suspect.host));
  const untimed = cluster.first_seen ? cluster.count - timed : cluster.count;
  return card(
    "When and where",
    sentences.map((entry) => entry && el("p", entry.sentence)),
    cluster.loops.length > 0 && [loops, moreLoops],
    cluster.loops_left_out > 0 && el("p.faint", `Not listed: ${counted(cluster.loops_left_out, "shorter loop")}.`),
    repeatHosts(cluster.repeat_hosts, links),
    timeline && axis && clusterCurve(axis, timeline, moments),
    timeline &&
      timeline.hosts &&
      timeline.hosts.length > 0 &&
      cluster.hosts > 0 &&
      hostMap(axis, timeline.hosts, cluster, suspects, links),
    !cluster.first_seen && el("p.faint", "None of its cases has a time, so there is no curve."),
    axis && untimed > 0 && el("p.faint", `Not on the time axis: ${counted(untimed, "case")}.`),
    cluster.hosts === 0 && el("p.faint", "None of its cases names a host, so there is no map."),
  );
}

/**
 * Everything except the title and the typical case.
 * @param {AnnotatedStudy} study @param {StudiedCluster} cluster @param {Links} links
 */
export function clusterBody(study, cluster, links) {
  return [
    cluster.reason && el("p.lead", withShortNames(cluster.reason)),
    cluster.logs_note && el("p", cluster.logs_note),
    cluster.origin &&
      el(
        "p.origin",
        "The bad value comes from ",
        nameCode(cluster.origin),
        ".",
        cluster.same_origin_as.length > 0 && [
          " It is probably one bug with the other clusters of that origin: ",
          cluster.same_origin_as.map((id) => [link(links.cluster(id), el("code", id)), " "]),
        ],
      ),
    caveats(cluster.warnings),
    cluster.fix && el("p.fix", cluster.fix.sentence),
    cluster.parent &&
      el("p", "Part of the mixture ", link(links.cluster(cluster.parent), el("code", cluster.parent)), "."),
    figures([
      ["Cases", number(cluster.count)],
      ["Episodes", number(cluster.episodes)],
      ["Hosts", cluster.hosts > 0 ? number(cluster.hosts) : null],
      ["First (UTC)", cluster.first_seen && when(cluster.first_seen)],
      ["Last (UTC)", cluster.last_seen && when(cluster.last_seen)],
      [
        cluster.programs.length > 1 ? "Programs" : "Program",
        cluster.programs.slice(0, 4).join(", ") + (cluster.programs.length > 4 ? ", …" : ""),
      ],
    ]),
    findingsCard(cluster, links),
    buildsCard(cluster),
    timeCard(study, cluster, links),
  ];
}

/** @param {Triage} triage */
export function noteList({ notes, note_count: count }) {
  /** @param {Note} note */
  const statusChange = ({ status, build }) =>
    status === "open" ? badge("plain", "reopened") : status && statusWords(status, build);
  /** @param {Note} note */
  const assignment = ({ assignee }) =>
    assignee !== null && [" ", badge("assigned", assignee ? `assigned to ${assignee}` : "unassigned")];
  return [
    count > notes.length && el("p.faint", `These are the last ${number(notes.length)} of ${number(count)} notes.`),
    notes.map((note) =>
      el(
        "div.note",
        el(
          "p.faint",
          note.author && [el("b", note.author), " · "],
          `${when(note.time)} UTC `,
          statusChange(note),
          assignment(note),
        ),
        note.text && el("p.text", note.text),
      ),
    ),
  ];
}
