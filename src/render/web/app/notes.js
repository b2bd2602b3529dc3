// A cluster's notes and status, and the form that adds to them.

import { noteList } from "../views/cluster.js";
import { button, card, el, fill, input, set } from "../views/dom.js";
import { ask } from "./place.js";

const AUTHOR_KEY = "inquest.author";

/** @param {string} cluster @param {Triage | undefined} triage @param {() => void} saved */
export function notesCard(cluster, triage, saved) {
  const status = triage ? triage.status : "open";
  const text = set(document.createElement("textarea"), {
    name: "text",
    rows: 2,
    maxlength: 10000,
    "aria-label": "Note",
    placeholder: "What did you find, or do?",
  });
  const author = input("author", "Your name", {
    placeholder: "Your name",
    maxlength: 100,
    value: localStorage.getItem(AUTHOR_KEY) || "",
  });
  const build = input("build", "The build that has the fix", {
    placeholder: "1.4.2, or libfoo.so@2.1",
    size: 26,
    maxlength: 200,
  });
  const problem = set(el("p.problem"), { role: "alert" });
  const form = /** @type {HTMLFieldSetElement} */ (el("fieldset.note-form"));

  /** @param {object} change */
  async function save(change) {
    form.disabled = true;
    localStorage.setItem(AUTHOR_KEY, author.value);
    try {
      await ask(`clusters/${cluster}/notes`, [], { author: author.value, text: text.value, ...change });
      saved();
    } catch (error) {
      fill(problem, `Not saved: ${/** @type {Error} */ (error).message}.`);
      form.disabled = false;
    }
  }

  const fix = [
    button("button", "Mark fixed", () => save({ status: "fixed", build: build.value })),
    el("label", "in ", build),
  ];
  fill(
    form,
    text,
    el(
      "div.spread",
      el(
        "span",
        author,
        button("button.primary", "Add note", () => save({})),
      ),
      el(
        "span",
        status !== "open" && button("button", "Reopen", () => save({ status: "open" })),
        status === "open" && button("button", "Ignore", () => save({ status: "ignored" })),
        status !== "fixed" && fix,
      ),
    ),
    problem,
  );
  return card("Notes", triage && noteList(triage.notes), form);
}
