// Copies a view as Markdown, for a ticket.

import { button, el, fill, problemLine, set } from "../views/dom.js";
import { request } from "./api.js";

/**
 * A page that is served without TLS has no clipboard, so there the text is shown, selected.
 * @param {HTMLElement} outcome @param {string} text
 */
function offerToCopy(outcome, text) {
  const area = set(document.createElement("textarea"), { rows: 8, readonly: "", "aria-label": "Markdown" });
  area.value = text;
  fill(outcome, area);
  area.select();
  outcome.prepend(document.execCommand("copy") ? "Copied." : "Copy this:");
}

/** @param {string} path @param {string[][]} query */
export function ticketButton(path, query) {
  const outcome = set(el("span.ticket"), { role: "status" });
  async function copy() {
    const response = await request(`api/v1/${path}?${new URLSearchParams([...query, ["format", "markdown"]])}`);
    const text = `${await response.text()}\n<${location.origin}${location.pathname}${location.hash}>\n`;
    try {
      await navigator.clipboard.writeText(text);
      fill(outcome, "Copied.");
    } catch (refused) {
      offerToCopy(outcome, text);
    }
  }
  return [
    button("button.quiet", "Copy as Markdown", () => copy().catch((error) => fill(outcome, problemLine(error)))),
    outcome,
  ];
}
