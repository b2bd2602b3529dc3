// One release against another.

import { card, el, input, link, problemLine, set, table } from "../views/dom.js";
import { caveats, clusterName, featureName, number, ratio } from "../views/words.js";
import { ANY_STUDY, ask } from "./api.js";
import { currentFilter, currentPlace, hrefOf, pageLinks } from "./place.js";

/** @type {["new" | "worse" | "better" | "gone", string][]} */
const CHANGES = [
  ["new", "New: never seen before this release"],
  ["worse", "Worse"],
  ["better", "Better"],
  ["gone", "Gone: absent, although the new release has run long enough to show them"],
];

/** @param {string[]} chosen @param {KnownLabels} known */
function releaseForm(chosen, { releases, labels }) {
  const fields = ["old", "new"].map((name, index) =>
    input(name, `The ${name} release`, {
      value: chosen[index],
      list: "releases",
      placeholder: "build=1.4",
      required: "",
    }),
  );
  const offered = new Set([...releases.flatMap((series) => [...series].reverse()), ...labels]);
  const form = el(
    "form.filter.releases",
    el("label", "Old ", fields[0]),
    el("label", "New ", fields[1]),
    set(
      el(
        "datalist",
        [...offered].map((value) => set(el("option"), { value })),
      ),
      { id: "releases" },
    ),
    el("button.primary", "Compare"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const pair = fields.map(({ name, value }) => [name, value.trim()]);
    location.hash = hrefOf("compare", "", new URLSearchParams([...currentFilter(), ...pair]));
  });
  return form;
}

/** @param {ClusterChange} change @param {boolean} hasRatio */
function changeRow(change, hasRatio) {
  const interval = (change.rate_ratio_interval || []).map(ratio).join(" to ");
  return el(
    "tr",
    el("td.name", link(pageLinks.cluster(change.id), clusterName(change))),
    [change.old_episodes, change.new_episodes].map((count) => el("td.number", number(count))),
    hasRatio && el("td.number", change.rate_ratio !== null && `${ratio(change.rate_ratio)}× (${interval})`),
  );
}

/** @param {Comparison} comparison */
function comparisonView(comparison) {
  const sides = [comparison.old_release, comparison.new_release].map((side) =>
    el(
      "tr",
      el("td.name", featureName(side)),
      [side.cases, side.episodes, side.hosts].map((count) => el("td.number", number(count))),
      el("td.number", side.hours === null ? "unknown" : number(Math.round(side.hours))),
    ),
  );
  const lists = CHANGES.map(([kind, title]) => {
    const changes = comparison[kind];
    const count = comparison[/** @type {const} */ (`${kind}_count`)];
    const hasRatio = kind === "worse" || kind === "better";
    const basis = hasRatio && comparison.compared_with !== "fleet" ? ", as a share of all crashes" : "";
    return (
      changes.length > 0 &&
      card(
        title + basis,
        table(
          ["Cluster", "#Old episodes", "#New episodes", ...(hasRatio ? ["#Rate ratio (95%)"] : [])],
          changes.map((change) => changeRow(change, hasRatio)),
        ),
        count > changes.length && el("p.faint", `These are the ${number(changes.length)} largest of ${number(count)}.`),
      )
    );
  });
  return [
    el("p.lead", comparison.sentence),
    caveats(comparison.warnings),
    card("The two releases", table(["Release", "#Cases", "#Episodes", "#Hosts", "#Hours"], sides)),
    lists,
  ];
}

export async function comparePage() {
  const { state } = currentPlace();
  /** @type {KnownLabels} */
  const known = await ask("labels", [ANY_STUDY]);
  const newest = (known.releases[0] || ["", ""]).slice(-2);
  const chosen = ["old", "new"].map((name, index) => state.get(name) || newest[index]);
  const result = chosen.every(Boolean)
    ? await ask("compare", [...currentFilter(), ["old", chosen[0]], ["new", chosen[1]]]).then(
        comparisonView,
        problemLine,
      )
    : el("p", "No label is known to name a build. Give two values of any label, or two versions as MODULE@VERSION.");
  return [el("p.kicker", "Releases"), el("h1", "Compare two releases"), releaseForm(chosen, known), result];
}
