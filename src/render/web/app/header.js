// The tabs, the search box and the filter. The fields are made once, so that drawing a view never empties one.

import { button, el, fill, input, link, set } from "../views/dom.js";
import { ask, request } from "./api.js";
import { filterBar } from "./filter_bar.js";
import { currentFilter, currentPlace, hrefOf } from "./place.js";

const TABS = { "": "Clusters", cases: "Cases", compare: "Compare" };
const [tabs, account, filterArea] = [el("span"), el("span"), el("div")];
const searchField = input("q", "Search", { type: "search", placeholder: "Search functions, messages, hosts, ids…" });
/** @type {{filter?: string, search?: string}} */
const drawnFor = {};

/** @param {() => void} searchAgain */
export function startHeader(searchAgain) {
  const form = set(el("form.search", searchField), { role: "search" });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const href = hrefOf("search", "", new URLSearchParams([...currentFilter(), ["q", searchField.value.trim()]]));
    if (href === location.hash) searchAgain();
    else if (searchField.value.trim()) location.hash = href;
  });
  fill(document.querySelectorAll("header")[0], el("nav.spread", tabs, form, account), filterArea);
  const signOut = () => request("sign-out", { method: "POST" }).then(() => location.reload(), searchAgain);
  ask("server").then(
    (/** @type {ServerFacts} */ facts) => facts.signed_in && fill(account, button("button.quiet", "Sign out", signOut)),
    // The view says what is wrong.
    () => {},
  );
}

export function updateHeader() {
  const { kind, name, state } = currentPlace();
  fill(
    tabs,
    set(link(hrefOf("", ""), "inquest"), { class: "brand" }),
    Object.entries(TABS).map(([tab, title]) =>
      set(link(hrefOf(tab, ""), title), { "aria-current": tab === kind && !name ? "page" : "false" }),
    ),
  );
  const [filter, search] = [currentFilter().toString(), state.get("q") || ""];
  if (filter !== drawnFor.filter) fill(filterArea, filterBar());
  if (search && search !== drawnFor.search) searchField.value = search;
  Object.assign(drawnFor, { filter, search });
  filterArea.hidden = kind === "cases" && name !== "";
}
