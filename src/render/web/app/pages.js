// Fetches and puts together the view that the URL names.

import { caseView, typicalCase } from "../views/case.js";
import { clusterBody, clusterTitle, triageOf } from "../views/cluster.js";
import { CLUSTERS_ON_A_PAGE } from "../views/cluster_table.js";
import { button, card, el } from "../views/dom.js";
import { overview } from "../views/overview.js";
import { caveats, when } from "../views/words.js";
import { ANY_STUDY, ask } from "./api.js";
import { casesCard } from "./cases.js";
import { comparePage } from "./compare.js";
import { howToStart } from "./empty_store.js";
import { hostView } from "./host.js";
import { mergeForm } from "./merge.js";
import { notesCard } from "./notes.js";
import { currentFilter, currentPlace, offsetInUrl, pageLinks } from "./place.js";
import { changeUrl } from "./position.js";
import { searchPage } from "./search.js";
import { ticketButton } from "./ticket.js";

/** @param {AnnotatedStudy} study @param {Drawing} drawing */
function asOf(study, drawing) {
  drawing.study = study;
  return [
    `as of ${when(study.as_of)} UTC `,
    study.outdated && "(the store has changed since) ",
    button("button.quiet", "Refresh", drawing.refresh),
  ];
}

/** @param {string[][]} freshness @returns {Promise<PagedStudy>} */
function askForClusters(freshness) {
  const choices = [...currentPlace().state].filter(([key]) => key === "sort" || key === "find");
  const page = { limit: `${CLUSTERS_ON_A_PAGE}`, offset: `${offsetInUrl("page", CLUSTERS_ON_A_PAGE)}` };
  return ask("clusters", [...currentFilter(), ...freshness, ...choices, ...Object.entries(page)]);
}

/** @param {Drawing} drawing */
async function overviewPage(drawing) {
  const study = await askForClusters(drawing.freshness);
  /** @type {Listing} */
  const listing = {
    get: (key) => currentPlace().state.get(key) || "",
    set: changeUrl,
    fetch: () => askForClusters([ANY_STUDY]),
  };
  const isEmpty = study.overview.cluster_count === 0;
  const ticket = !isEmpty && ticketButton("clusters", [...currentFilter(), ANY_STUDY]);
  const top = [el("div.kicker", "Overview · ", asOf(study, drawing), ticket), el("h1", "Crashes")];
  if (!isEmpty) return [top, el("p.lead", study.overview.summary), overview(study, study, listing, pageLinks)];
  return [
    top,
    currentFilter().toString() ? card("Nothing to show", el("p", "No case passes this filter.")) : await howToStart(),
  ];
}

/** @param {string} id @param {Drawing} drawing */
async function clusterPage(id, drawing) {
  /** @type {AnnotatedStudy} */
  const study = await ask(`clusters/${encodeURIComponent(id)}`, [
    ...currentFilter(),
    ...drawing.freshness,
    ["abridged", "1"],
  ]);
  const [cluster] = study.clusters;
  const [example, cases] = await Promise.all([
    cluster.example.id && ask(`cases/${encodeURIComponent(cluster.example.id)}`, [["variables", "1"]]),
    casesCard([["cluster", cluster.id]]),
  ]);
  const ticket = ticketButton(`clusters/${cluster.id}`, [...currentFilter(), ANY_STUDY]);
  const merge = !cluster.parent && mergeForm(cluster, (into) => drawing.showAfresh(pageLinks.cluster(into) || ""));
  return [
    el("div.kicker", "Cluster ", el("code", cluster.id), " · ", asOf(study, drawing), ticket),
    el("h1", clusterTitle(study, cluster)),
    clusterBody(study, cluster, pageLinks),
    caveats(study.warnings.filter((warning) => !cluster.warnings.includes(warning))),
    notesCard(cluster.parent || cluster.id, triageOf(study, cluster), drawing.saved, merge),
    example && typicalCase(example, pageLinks),
    cases,
  ];
}

/** @param {string} name @param {Drawing} drawing */
async function hostPage(name, drawing) {
  const [history, cases] = await Promise.all([
    ask(`hosts/${encodeURIComponent(name)}`, [...currentFilter(), ...drawing.freshness, ["limit", "100"]]),
    casesCard([["host", name]]),
  ]);
  return [hostView(history), cases];
}

/** @param {string} id */
async function casePage(id) {
  const path = `cases/${encodeURIComponent(id)}`;
  // Variables can hold secrets, so a ticket has none.
  return caseView(await ask(path, [["variables", "1"]]), pageLinks, ticketButton(path, []));
}

/** @param {Drawing} drawing @returns {Promise<Child>} Null if the URL has been changed to another view's. */
export async function pageAtUrl(drawing) {
  const { kind, name } = currentPlace();
  if (kind === "clusters" && name) return clusterPage(name, drawing);
  if (kind === "hosts" && name) return hostPage(name, drawing);
  if (kind === "cases") return name ? casePage(name) : [el("h1", "Latest cases"), await casesCard([])];
  if (kind === "search") return searchPage();
  if (kind === "compare") return comparePage();
  return overviewPage(drawing);
}
