// The times and labels that select cases.

import { button, el, fill, input, link, set } from "../views/dom.js";
import { ANY_STUDY, ask } from "./api.js";
import { FILTER_KEYS, currentFilter, currentPlace, hrefOf } from "./place.js";

const RECENT_DAYS = { "24 h": 1, "7 days": 7, "30 days": 30 };

/**
 * The lists keep their order and search, and start again at their first page.
 * @param {URLSearchParams} filter
 */
function filteredHref(filter) {
  const { kind, name, state } = currentPlace();
  const kept = [...state].filter(([key]) => !FILTER_KEYS.includes(key) && !key.endsWith("page"));
  return hrefOf(kind, name, new URLSearchParams([...filter, ...kept]));
}

/**
 * Offers the labels of the cases and the fleet.
 * @param {HTMLElement} list
 */
async function suggestLabels(list) {
  /** @type {KnownLabels} */
  const { labels } = await ask("labels", [ANY_STUDY]).catch(() => ({ labels: [] }));
  fill(
    list,
    labels.map((value) => set(el("option"), { value })),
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
  function apply(from, to, pairs) {
    const fields = [["since", from], ["until", to], ...[...new Set(pairs)].map((pair) => ["label", pair])];
    location.hash = filteredHref(
      new URLSearchParams(fields.map(([key, value]) => [key, value.trim()]).filter(([, value]) => value)),
    );
  }
  /** @param {HTMLElement} element @param {() => void} action Where a link leads depends on the view when it is used. */
  function acting(element, action) {
    element.addEventListener("click", (event) => {
      event.preventDefault();
      action();
    });
    return element;
  }
  const chips = labels.map((pair) =>
    acting(set(link("#/", pair, " ✕"), { class: "chip on", title: "Remove this filter" }), () =>
      apply(since.value, until.value, [...labels.filter((other) => other !== pair), added.value]),
    ),
  );
  const recent = Object.entries(RECENT_DAYS).map(([name, days]) =>
    button("button.quiet", name, () => {
      const start = new Date(Date.now() - days * 86400000).toISOString().slice(0, 16).replace("T", " ");
      apply(start, "", [...labels, added.value]);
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
    filter.toString() && acting(link("#/", "Clear"), () => apply("", "", [])),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(since.value, until.value, [...labels, added.value]);
  });
  return form;
}
