// Numbers, times and names as people read them. All times are UTC.

import { el, link, set } from "./dom.js";
import { shortId, shortName, withShortNames } from "./names.js";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @param {number} count */
export const number = (count) => count.toLocaleString("en");
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number[]} counts */
export const sum = (counts) => counts.reduce((total, count) => total + count, 0);
/** @param {?string} time */
export const when = (time) => (time ? time.slice(0, 16).replace("T", " ") : "no time");
/** @param {Date} date */
export const dayOf = (date) => `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;

/**
 * Rounding never turns "some" into none, nor "most" into all.
 * @param {number} share
 */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.99 && share < 1) return ">99%";
  return `${Number((share * 100).toFixed(share < 0.1 ? 1 : 0))}%`;
}

/** @param {number} value */
export const ratio = (value) => value.toLocaleString("en", { maximumSignificantDigits: 2 });

/** @param {number} seconds */
export function duration(seconds) {
  const units = /** @type {const} */ ([
    ["week", 604800],
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
    ["second", 1],
  ]);
  const [unit, size] = units.find((entry) => seconds % entry[1] === 0) || units[4];
  return seconds === size ? unit : counted(seconds / size, unit);
}

/** @param {Feature} feature */
export function featureName({ feature, value }) {
  if (feature === "module") return value;
  return feature === "module_version"
    ? value.replace(/(@[0-9a-f]{12})[0-9a-f]{8,}$/, "$1…")
    : `${feature} ${shortName(value)}`;
}

/**
 * A name in code's type, shortened, with the whole of it as a tip.
 * @param {string} name
 */
export const nameCode = (name, selector = "code") => set(el(selector, shortName(name)), { title: name });
/** @param {string} id */
export const idCode = (id) => set(el("code.id", shortId(id)), { title: id });

/**
 * Sentences mark code with backticks.
 * @param {string} sentence
 */
export const prose = (sentence) =>
  withShortNames(sentence)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? el("code", part) : part));

/** @param {StudiedCluster} cluster */
export const onsetName = ({ onset_evidence: onset }) => (onset && onset.observed > 0 ? "surged" : "began");
/** @param {StudiedCluster} cluster */
export const endName = ({ end_evidence: end }) => (end && end.observed > 0 ? "declined" : "ended");

/** @param {Finding} finding */
export const findingName = (finding) =>
  /^(with|on) /.test(finding.circumstance)
    ? [finding, ...finding.and].map(featureName).join(" + ")
    : finding.circumstance;

/** @param {ClusterName} cluster The cases that a condition selects may share no mechanism. */
export function clusterName({ mechanism, site }) {
  return [el("b", mechanism || "the selected group"), site && [" in ", nameCode(site, "code.site")]];
}

/** @param {ClusterName} cluster */
export const plainClusterName = ({ mechanism, site }) =>
  `${mechanism || "the selected group"}${site ? ` in ${shortName(site, 50)}` : ""}`;

/** @param {string} kind An enumerated value from the API, never text from a crash. */
export const badge = (kind, text = kind.replace(/-/g, " ")) => el(`span.badge.${kind}`, text);

/** @param {Labels} labels @param {Links} links */
export function labelChips(labels, links) {
  const chips = Object.entries(labels).map(([key, value]) => {
    const chip = link(key === "host" ? links.host(value) : links.label(key, value), el("span.faint", key), " ", value);
    return set(chip, { class: "chip" });
  });
  return chips.length > 0 && el("p.chips", chips);
}

/** @param {[string, Child][]} pairs */
export function figures(pairs) {
  const known = pairs.filter(([, value]) => value !== null && value !== "");
  return el(
    "dl.figures",
    known.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );
}

/** @param {string[]} warnings */
export function caveats(warnings) {
  return (
    warnings.length > 0 &&
    el(
      "ul.caveats",
      warnings.map((text) => el("li", el("b", "Warning: "), text)),
    )
  );
}
