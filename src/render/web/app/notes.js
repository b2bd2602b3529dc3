// A cluster's notes, status and assignee, and the form that adds to them.

import { noteList } from "../views/cluster.js";
import { button, card, el, fill, input, problemLine, set } from "../views/dom.js";
import { ask } from "./api.js";
import { forgetDrafts, withDraft } from "./drafts.js";

/** The author's name is one draft for all clusters, and is never forgotten. */
export const authorField = () => withDraft("", input("author", "Your name", { placeholder: "Your name" }));

/**
 * The fields have no `maxlength`, which would cut a paste in silence. The server says what is too long.
 * @param {string} cluster @param {Triage | undefined} triage @param {() => void} saved @param {Child} more
 */
export function notesCard(cluster, triage, saved, more) {
  const { status, assignee: owner } = triage || { status: "open", assignee: null };
  const area = { name: "text", rows: 2, "aria-label": "Note", placeholder: "What did you find, or do?" };
  const text = withDraft(cluster, set(document.createElement("textarea"), area));
  const author = authorField();
  const build = withDraft(
    cluster,
    input("build", "The build that has the fix", { placeholder: "1.4.2, or libfoo.so@2.1" }),
  );
  const assignee = withDraft(cluster, input("assignee", "Assignee", { placeholder: "a person or a team" }));
  const problem = el("div");
  const form = /** @type {HTMLFieldSetElement} */ (el("fieldset.note-form"));

  /** @param {object} change @param {HTMLInputElement[]} used The fields, besides the text, that the change holds. */
  async function save(change, ...used) {
    form.disabled = true;
    try {
      await ask(`clusters/${cluster}/notes`, [], { author: author.value, text: text.value, ...change });
      forgetDrafts(cluster, [text, ...used]);
      saved();
    } catch (error) {
      fill(problem, problemLine(new Error(`not saved: ${/** @type {Error} */ (error).message}`)));
    }
    form.disabled = false;
  }

  const assign = () => (assignee.value.trim() ? save({ assignee: assignee.value }, assignee) : assignee.focus());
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
        button("button", "Assign", assign),
        el("label", "to ", assignee),
        owner && button("button", "Unassign", () => save({ assignee: "" })),
      ),
      el(
        "span",
        status !== "open" && button("button", "Reopen", () => save({ status: "open" })),
        status === "open" && button("button", "Ignore", () => save({ status: "ignored" })),
        button("button", "Mark fixed", () => save({ status: "fixed", build: build.value }, build)),
        el("label", "in ", build),
      ),
    ),
    problem,
  );
  return card("Notes", triage && noteList(triage), form, more);
}
