// Merges a cluster into another, after showing which that is.

import { button, el, fill, input, link, problemLine } from "../views/dom.js";
import { clusterName, counted } from "../views/words.js";
import { ANY_STUDY, ask } from "./api.js";
import { forgetDrafts, withDraft } from "./drafts.js";
import { authorField } from "./notes.js";
import { pageLinks } from "./place.js";

/** @param {StudiedCluster} cluster @param {(id: string) => void} merged */
export function mergeForm(cluster, merged) {
  const placeholder = cluster.same_origin_as[0] || "another cluster's id";
  const target = withDraft(cluster.id, input("into", "The cluster to merge it into", { placeholder, required: "" }));
  const question = el("div");
  /** @param {unknown} error */
  const complain = (error) => fill(question, problemLine(error));

  /** @param {string} into */
  async function merge(into) {
    fill(question, el("p.faint", "Merging…"));
    await ask(`clusters/${cluster.id}/merge`, [], { into, author: authorField().value });
    forgetDrafts(cluster.id, [target]);
    merged(into);
  }

  async function confirmTarget() {
    /** @type {AnnotatedStudy} */
    const { clusters } = await ask(`clusters/${encodeURIComponent(target.value.trim())}`, [
      ANY_STUDY,
      ["abridged", "1"],
    ]);
    const other = clusters.find(({ parent }) => !parent) || clusters[0];
    fill(
      question,
      el(
        "p",
        "All of this cluster's cases and notes, and its future cases, will go to ",
        link(pageLinks.cluster(other.id), clusterName(other)),
        ` (${counted(other.count, "case")}). `,
        el("code", `inquest split ${other.id}`),
        " undoes it. ",
        button("button.primary", "Yes, merge", () => merge(other.id).catch(complain)),
      ),
    );
  }

  const form = el("form.merge", el("button", "Merge"), " ", el("label", "into ", target), question);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    confirmTarget().catch(complain);
  });
  return form;
}
