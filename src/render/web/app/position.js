// Where the reader was in each entry of the history. A view is drawn after the browser would have restored that.

import { currentPlace, hrefOf } from "./place.js";

const POSITIONS_KEY = "inquest.positions";
const MAX_POSITIONS = 200;

/** @typedef {{top: number, link?: string, linkTop?: number, nth?: number}} Position */
/** @type {Map<number, Position>} */
const positions = new Map(JSON.parse(sessionStorage.getItem(POSITIONS_KEY) || "[]"));
/** The entry whose view is on the screen. */
let shownEntry = 0;
/** @type {?HTMLAnchorElement} */
let followedLink = null;

function currentEntry() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  return /** @type {number} */ (history.state.entry);
}

/** @param {string} href */
const linksTo = (href) => [...document.querySelectorAll("a")].filter((a) => a.href === href && a.closest("main"));

/** New crashes move a list's rows, so the link that was followed is remembered as well as the scroll position. */
export function rememberPosition() {
  const link = followedLink && followedLink.isConnected ? followedLink : null;
  const row = link && {
    link: link.href,
    linkTop: link.getBoundingClientRect().top,
    nth: linksTo(link.href).indexOf(link),
  };
  positions.set(shownEntry, { top: scrollY, ...row });
  followedLink = null;
  sessionStorage.setItem(POSITIONS_KEY, JSON.stringify([...positions].slice(-MAX_POSITIONS)));
}

export function restorePosition() {
  shownEntry = currentEntry();
  const { top, link = "", linkTop = 0, nth = 0 } = positions.get(shownEntry) || { top: 0 };
  const target = linksTo(link)[nth];
  if (!target || !target.offsetParent) return scrollTo(0, top);
  scrollBy(0, target.getBoundingClientRect().top - linkTop);
  target.focus({ preventScroll: true });
}

/**
 * Puts a list's state in the URL, and draws nothing.
 * @param {Record<string, string>} changes @param {boolean} isStep Whether Back should undo it.
 */
export function changeUrl(changes, isStep) {
  const { kind, name, state } = currentPlace();
  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  if (!isStep) return history.replaceState(history.state, "", hrefOf(kind, name, state));
  rememberPosition();
  history.pushState(null, "", hrefOf(kind, name, state));
  shownEntry = currentEntry();
}

history.scrollRestoration = "manual";
window.addEventListener("pagehide", rememberPosition);
document.addEventListener("click", ({ target }) => {
  followedLink = target instanceof Element ? target.closest("main a") : null;
});
