// Lists of cases.

import { card, el, fill, link, pager, problemLine, set, table } from "../views/dom.js";
import { clusterName, idCode, when } from "../views/words.js";
import { ask } from "./api.js";
import { currentFilter, offsetInUrl, pageLinks } from "./place.js";
import { changeUrl } from "./position.js";

export const CASES_ON_A_PAGE = 15;

/** @param {CaseSummary} crash @param {CaseSummary[]} listed @param {boolean} withHost @param {boolean} withCluster */
function caseRow(crash, listed, withHost, withCluster) {
  const { host, ...others } = crash.labels;
  // Only a few labels fit, so those that differ between the listed cases come first.
  /** @param {string} key */
  const shared = (key) => Number(listed.every((other) => other.labels[key] === others[key]));
  const labels = Object.keys(others)
    .sort((a, b) => shared(a) - shared(b))
    .map((key) => `${key}=${others[key]}`);
  return el(
    "tr",
    el("td", link(pageLinks.case(crash.id), idCode(crash.id))),
    el("td.time", when(crash.time)),
    withHost && el("td.host", host && link(pageLinks.host(host), host)),
    withCluster && el("td.name", link(pageLinks.cluster(crash.cluster), clusterName(crash))),
    set(el("td.faint.labels", labels.join("  ")), { title: labels.join("\n") }),
  );
}

/**
 * A list whose page is in the URL.
 * @template Page
 * @param {{key: string, size: number, names: [string, string], first: Page, fetch: (offset: number) => Promise<Page>,
 *          count: (page: Page) => [number, number], draw: (page: Page) => Child}} list
 *   `count` gives the number of all items and of those on the page.
 */
export function pagedList({ key, size, names, first, fetch, count, draw }) {
  const content = el("div");
  /** @param {number} to */
  function turnTo(to) {
    changeUrl({ [key]: to > 1 ? String(to) : "" }, true);
    set(content, { "aria-busy": "true" });
    fetch(offsetInUrl(key, size)).then(drawPage, (error) =>
      set(content, { "aria-busy": "false" }).append(problemLine(error)),
    );
  }
  /** @param {Page} page */
  function drawPage(page) {
    const [total, shown] = count(page);
    const foot =
      total > 0
        ? pager({ total, offset: offsetInUrl(key, size), shown, size }, names, turnTo)
        : el("p.faint", "There are none.");
    fill(set(content, { "aria-busy": "false" }), shown > 0 && draw(page), foot);
  }
  drawPage(first);
  return content;
}

/**
 * @param {CaseList} first @param {(offset: number) => Promise<CaseList>} fetch
 * @param {{withHost: boolean, withCluster: boolean}} columns
 */
export function caseListCard(first, fetch, { withHost, withCluster }) {
  const headings = ["Case", "Time (UTC)", ...(withHost ? ["Host"] : []), ...(withCluster ? ["Cluster"] : []), "Labels"];
  const list = pagedList({
    key: "page",
    size: CASES_ON_A_PAGE,
    names: ["Newer", "Older"],
    first,
    fetch,
    count: ({ total, cases }) => [total, cases.length],
    draw: ({ cases }) =>
      table(
        headings,
        cases.map((crash) => caseRow(crash, cases, withHost, withCluster)),
      ),
  });
  return card("Cases, newest first", set(list, { class: "cases" }));
}

/** @param {string[][]} query Is added to the filter. */
export async function casesCard(query) {
  const [withHost, withCluster] = ["host", "cluster"].map((column) => !query.some(([key]) => key === column));
  // Values of one label are ORed, so a host in the filter would add its cases to this host's.
  const filter = [...currentFilter()].filter(([, value]) => withHost || !/^host=/i.test(value));
  /** @param {number} offset */
  const fetch = (offset) =>
    ask("cases", [...filter, ...query, ["limit", `${CASES_ON_A_PAGE}`], ["offset", `${offset}`]]);
  return caseListCard(await fetch(offsetInUrl("page", CASES_ON_A_PAGE)), fetch, { withHost, withCluster });
}
