// The page of `inquest stacks --html`: the answers in sentences, the graph of waits, and the merged stacks.

import { card, el, fill } from "../views/dom.js";
import { waitGraph } from "./graph.js";
import { stackTree } from "./tree.js";

/** @type {StacksData} */
const data = JSON.parse(document.querySelectorAll("#data")[0].textContent || "");

const sections = data.sections.map(({ heading, is_alarm: isAlarm, sentences }) => [
  el(isAlarm ? "h4.problem" : "h4", heading),
  el(
    "ul",
    sentences.map((sentence) => el("li", sentence)),
  ),
]);
const warnings = [
  ...data.failed.map(({ path, error }) => el("li", el("b", "Failed: "), `${path}: ${error}`)),
  ...data.warnings.map((warning) => el("li", el("b", "Warning: "), warning)),
];
fill(
  document.querySelectorAll("main")[0],
  el("p.kicker", "inquest stacks"),
  el("h1", data.headline.replace("->", "→")),
  data.job && el("p.lead", data.job),
  data.roll_call.map((sentence) => el("p.problem", sentence)),
  warnings.length > 0 && el("ul.caveats", warnings),
  sections.length > 0 && el("section.card.answers", sections),
  data.graph.boxes.length > 0 && card("Who waits for whom", waitGraph(data.graph)),
  card("Merged stacks", stackTree(data)),
);
