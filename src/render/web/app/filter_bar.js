// The times and labels that select cases.

import { button, el, fill, input, link, set } from "../views/dom.js";
import { ask, currentFilter, currentPlace, hrefOf } from "./place.js";

const RECENT_DAYS = { "24 h": 1, "7 days": 7, "30 days": 30 };

/** @param {URLSearchParams} filter */
function filteredHref(filter) {
  const { kind, name } = currentPlace();
  return hrefOf(kind, name, filter);
}

/**
 * Offers the labels of the latest cases.
 * @param {HTMLElement} list
 */
async function suggestLabels(list) {
  /** @type {CaseList} */
  const { cases } = await ask("cases", [["limit", "500"]]).catch(() => ({ cases: [] }));
  const pairs = new Set(cases.flatMap((crash) => Object.entries(crash.labels).map((pair) => pair.join("="))));
  fill(
    list,
    [...pairs].sort().map((value) => set(el("option"), { value })),
  );
}

export function filterBar() {
  const filter = currentFilter();
  const labels = filter.getAll("label");
  /** @param {string} name @param {string} label */
  const timeField = (name, label) =>
    input(name, label, { value: filter.get(name) || "", placeholder: "YYYY-MM-DD hh:mm", size: 17 });
  const [since, until] = [timeField("since", "Since"), timeField("until", "Until")];
  const added = input("label", "Label", {
    placeholder: "region=west",
    list: "labels",
    size: 16,
    pattern: "[^=]+=.*",
    title: "KEY=VALUE",
  });
  const suggestions = set(el("datalist"), { id: "labels" });
  added.addEventListener("focus", () => suggestLabels(suggestions), { once: true });

  /** @param {string} from @param {string} to @param {string[]} pairs */
  const hrefWith = (from, to, pairs) => {
    const fields = [["since", from], ["until", to], ...[...new Set(pairs)].map((pair) => ["label", pair])];
    return filteredHref(
      new URLSearchParams(fields.map(([key, value]) => [key, value.trim()]).filter(([, value]) => value)),
    );
  };
  const chips = labels.map((pair) => {
    const without = hrefWith(
      since.value,
      until.value,
      labels.filter((other) => other !== pair),
    );
    return set(link(without, pair, " ✕"), { class: "chip on", title: "Remove this filter" });
  });
  const recent = Object.entries(RECENT_DAYS).map(([name, days]) =>
    button("button.quiet", name, () => {
      const start = new Date(Date.now() - days * 86400000).toISOString().slice(0, 16).replace("T", " ");
      location.hash = hrefWith(start, "", labels);
    }),
  );
  const form = el(
    "form.filter",
    el("label", "Since ", since),
    el("label", "Until ", until),
    el("label", "Label ", added),
    suggestions,
    el("button", "Filter"),
    el("span", recent),
    chips,
    filter.toString() && link(filteredHref(new URLSearchParams()), "Clear"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.hash = hrefWith(since.value, until.value, [...labels, added.value]);
  });
  return form;
}
