// The server's page: draws the view that the URL names, and draws it again when there is news.

import { forgetCharts } from "../views/charts.js";
import { button, card, fill, link, problemLine, set } from "../views/dom.js";
import { ANY_STUDY } from "./api.js";
import { startHeader, updateHeader } from "./header.js";
import { pageAtUrl } from "./pages.js";
import { rememberPosition, restorePosition } from "./position.js";

/** A study that is older than this, and outdated, is replaced without being asked. */
const MAX_STUDY_AGE = 5 * 60 * 1000;
const main = document.querySelectorAll("main")[0];
let latestDrawing = 0;

/** @param {unknown} error */
function failureCard(error) {
  const again = button("button", "Try again", () => show({}));
  return card("This cannot be shown", problemLine(error), again, " ", link("#/", "Back to the overview"));
}

/** @param {Child} content */
function replaceView(content) {
  fill(main, content);
  forgetCharts();
  set(main, { "aria-busy": "false" });
  const title = main.querySelector("h1");
  document.title = title ? `${title.textContent} · inquest` : "inquest";
  restorePosition();
}

/**
 * @param {{isFresh?: boolean, isUnasked?: boolean, isAfterSaving?: boolean}} how
 *   A fresh view waits for a new study. An unasked one never interrupts the reader.
 */
async function show({ isFresh = false, isUnasked = false, isAfterSaving = false }) {
  const [number, url] = [++latestDrawing, location.href];
  if (!isUnasked) set(main, { "aria-busy": "true" });
  /** @type {Drawing} */
  const drawing = {
    freshness: isFresh ? [] : [ANY_STUDY],
    refresh: () => show({ isFresh: true }),
    saved: () => show({ isAfterSaving: true }),
    showAfresh(href) {
      history.pushState(null, "", href);
      show({ isFresh: true });
    },
  };
  let content;
  try {
    updateHeader();
    content = await pageAtUrl(drawing);
  } catch (error) {
    content = isUnasked ? null : failureCard(error);
  }
  const isInUse = location.href !== url || main.querySelector("input:focus, textarea:focus");
  if (number !== latestDrawing || content === null || (isUnasked && isInUse)) return;
  rememberPosition();
  replaceView(content);
  const { study } = drawing;
  if (study && study.outdated && !isFresh && (isAfterSaving || Date.now() - Date.parse(study.as_of) > MAX_STUDY_AGE))
    show({ isFresh: true, isUnasked: true });
}

// The browser now remembers the password. While the URL has it, Firefox does not report a change of the fragment.
if (new URL(document.baseURI).password)
  location.replace(location.origin + location.pathname + location.search + location.hash);
startHeader(() => show({}));
window.addEventListener("hashchange", () => show({}));
show({});
