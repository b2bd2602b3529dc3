// The server's page: draws the view that the URL names.

import { caseView, typicalCase } from "../views/case.js";
import { forgetCharts } from "../views/charts.js";
import { clusterBody, clusterTitle, triageOf } from "../views/cluster.js";
import { button, card, el, fill, input, link, set } from "../views/dom.js";
import { overview, summaryLine } from "../views/overview.js";
import { caveats, when } from "../views/words.js";
import { filterBar } from "./filter_bar.js";
import { casesCard, hostView } from "./lists.js";
import { notesCard } from "./notes.js";
import { ask, currentFilter, currentPlace, hrefOf, pageLinks } from "./place.js";

const [header, main] = ["header", "main"].map((tag) => document.querySelectorAll(tag)[0]);
let latestDrawing = 0;

/** @param {AnnotatedStudy} study */
const asOf = (study) => [`as of ${when(study.as_of)} UTC `, button("button.quiet", "Refresh", () => show(true))];

/** @param {string[][]} query */
async function overviewPage(query) {
  /** @type {AnnotatedStudy} */
  const study = await ask("clusters", query);
  const { state } = currentPlace();
  const advice = currentFilter().toString()
    ? el("p", "No case passes this filter.")
    : el(
        "p",
        "No crash has arrived yet. Send them with ",
        el("code", `inquest collect --server ${location.origin}${location.pathname}`),
        ", or add cores to this store with ",
        el("code", "inquest ingest"),
        ".",
      );
  return [
    el("p.kicker", "Overview · ", asOf(study)),
    el("h1", "Crashes"),
    study.clusters.length > 0
      ? [
          el("p.lead", summaryLine(study)),
          overview(study, pageLinks, state, () => history.replaceState(null, "", hrefOf("", "", state))),
        ]
      : card("Nothing to show", advice),
  ];
}

/** @param {string} id @param {string[][]} query */
async function clusterPage(id, query) {
  /** @type {AnnotatedStudy} */
  const study = await ask(`clusters/${encodeURIComponent(id)}`, query);
  const [cluster] = study.clusters;
  const [example, cases] = await Promise.all([
    cluster.example.id && ask(`cases/${encodeURIComponent(cluster.example.id)}`),
    !cluster.parent && casesCard([["cluster", cluster.id]]),
  ]);
  return [
    el("p.kicker", "Cluster ", el("code", cluster.id), " · ", asOf(study)),
    el("h1", clusterTitle(study, cluster)),
    clusterBody(study, cluster, pageLinks),
    caveats(study.warnings),
    notesCard(cluster.parent || cluster.id, triageOf(study, cluster), () => show(true)),
    example && typicalCase(example, pageLinks),
    cases,
  ];
}

/** @param {string} name @param {string[][]} query */
async function hostPage(name, query) {
  const [history, cases] = await Promise.all([
    ask(`hosts/${encodeURIComponent(name)}`, query),
    casesCard([["host", name]]),
  ]);
  return [hostView(history), cases];
}

/** @param {boolean} fresh @returns {Promise<Child>} */
async function pageAtUrl(fresh) {
  const { kind, name } = currentPlace();
  const query = [...currentFilter(), ...(fresh ? [] : [["stale", "ok"]])];
  if (kind === "clusters" && name) return clusterPage(name, query);
  if (kind === "hosts" && name) return hostPage(name, query);
  if (kind === "cases" && name)
    return caseView(await ask(`cases/${encodeURIComponent(name)}`, [["variables", "1"]]), pageLinks);
  if (kind === "cases") return [el("h1", "Latest cases"), await casesCard([])];
  return overviewPage(query);
}

/** Goes to a host, a case or a cluster, whichever the text names. */
function jumpBox() {
  const field = input("go", "Go to a host, case or cluster", {
    type: "search",
    placeholder: "Go to a host, case or cluster",
    size: 26,
  });
  const form = el("form", field);
  field.addEventListener("input", () => field.setCustomValidity(""));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const name = field.value.trim();
    for (const kind of name ? ["hosts", "cases", "clusters"] : []) {
      const found = await ask(`${kind}/${encodeURIComponent(name)}`, kind === "cases" ? [] : [["stale", "ok"]]).catch(
        () => null,
      );
      if (found) return location.assign(hrefOf(kind, name));
    }
    field.setCustomValidity("No host, case or cluster has that name.");
    field.reportValidity();
  });
  return form;
}

/** @param {boolean} fresh Waits for a new study of the stored cases, and keeps the scroll position. */
async function show(fresh) {
  const drawing = ++latestDrawing;
  set(main, { "aria-busy": "true" });
  let content;
  try {
    const { kind, name } = currentPlace();
    const tabs = [
      set(link(hrefOf("", ""), "inquest"), { class: "brand" }),
      link(hrefOf("", ""), "Clusters"),
      link(hrefOf("cases", ""), "Cases"),
    ];
    fill(header, el("nav.spread", el("span", tabs), jumpBox()), !(kind === "cases" && name) && filterBar());
    content = await pageAtUrl(fresh);
  } catch (error) {
    const why = set(el("p.problem", `${/** @type {Error} */ (error).message}.`), { role: "alert" });
    content = card(
      "This cannot be shown",
      why,
      button("button", "Try again", () => show(true)),
      " ",
      link("#/", "Back to the overview"),
    );
  }
  if (drawing !== latestDrawing) return;
  fill(main, content);
  forgetCharts();
  set(main, { "aria-busy": "false" });
  const title = main.querySelector("h1");
  document.title = title ? `${title.textContent} · inquest` : "inquest";
  if (!fresh) window.scrollTo(0, 0);
}

window.addEventListener("hashchange", () => show(false));
show(false);
