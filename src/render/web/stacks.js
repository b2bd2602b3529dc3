// Draws the page of `inquest stacks --html`. Names from the inputs reach it only as textContent.

/**
 * @typedef {{count: number, activity: string, where: string, path: string[]}} Stack
 * @typedef {{from: string, site: string, label: string, to: string, note: string, is_cause: boolean}} Arrow
 * @typedef {{heading: string, waits: Arrow[], queued: number}} Cycle
 * @typedef {{name: string, parent: ?Branch, stacks: Stack[], children: Map<string, Branch>}} Branch
 * @typedef {{x: number, y: number}} Point
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @type {{headline: string, warnings: string[], failed: {path: string, error: string}[], stacks: Stack[],
 *         job: string, alarms: string[], cycles: Cycle[], arrows: Arrow[]}}
 */
const data = JSON.parse(byId("data").textContent || "");

/** @param {Element} parent @param {string} tag @param {string} text */
function add(parent, tag, text, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function shape(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.textContent = text;
  return element;
}

/** @param {number} count */
const threads = (count) => `${count.toLocaleString("en")} thread${count === 1 ? "" : "s"}`;
/** @param {Stack[]} stacks */
const total = (stacks) => stacks.reduce((sum, stack) => sum + stack.count, 0);

const box = { width: 270, height: 40 };

/** @param {Element} svg @param {Point} at @param {string} title @param {string} note */
function drawThread(svg, at, title, note, className = "") {
  const group = shape(svg, "g", { class: className });
  shape(group, "title", {}, note);
  shape(group, "rect", { x: at.x - box.width / 2, y: at.y - box.height / 2, rx: 6, ...box });
  shape(group, "text", { x: at.x, y: at.y - 3 }, title);
  shape(group, "text", { x: at.x, y: at.y + 12 }, note.length > 36 ? note.slice(0, 35) + "…" : note);
}

/** @param {Element} svg @param {Point} from @param {Point} to @param {string} label */
function drawWait(svg, from, to, label, sideways = 0) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const inset = Math.min((box.width / 2 + 4) / Math.abs(dx), (box.height / 2 + 4) / Math.abs(dy), 0.5);
  const [x, y] = [from.x, from.y + sideways];
  shape(svg, "line", { x1: x + dx * inset, y1: y + dy * inset, x2: x + dx * (1 - inset), y2: y + dy * (1 - inset) });
  shape(svg, "text", { x: x + dx / 2, y: y + dy / 2 - 4, class: "edge" }, label);
}

/** @param {Cycle} cycle */
function drawCycle({ heading, waits, queued }) {
  add(byId("graphs"), "h2", heading, "alarm");
  if (waits.length > 12) {
    drawArrows(waits.map((wait, i) => ({ ...wait, to: waits[(i + 1) % waits.length].from, is_cause: true })));
    return;
  }
  const radius = waits.length > 2 ? 30 * waits.length : 0;
  const svg = shape(byId("graphs"), "svg", { width: 900, viewBox: `0 0 900 ${2 * radius + 50}` });
  const places = waits.map((_, i) => {
    const angle = (2 * Math.PI * i) / waits.length;
    return { x: 450 - 300 * Math.cos(angle), y: radius + 25 - radius * Math.sin(angle) };
  });
  waits.forEach((wait, i) => {
    const alone = waits.length === 1;
    drawThread(svg, places[i], wait.from, wait.site, "cycle");
    if (alone) add(byId("graphs"), "p", `It waits for ${wait.label}, which it holds itself.`);
    else drawWait(svg, places[i], places[(i + 1) % waits.length], wait.label, radius ? 0 : 22 * i - 8);
  });
  add(
    byId("graphs"),
    "p",
    `Each arrow leads from a waiter to the holder. Queued behind: ${threads(queued)}.`,
    "faint",
  );
}

/**
 * Arrows that lead to one place share its box.
 * @param {Arrow[]} arrows
 */
function drawArrows(arrows) {
  const shown = arrows.slice(0, 60);
  const svg = shape(byId("graphs"), "svg", { width: 900, viewBox: `0 0 900 ${shown.length * 46}` });
  /** @type {Map<string, Point>} */
  const ends = new Map();
  shown.forEach((arrow, i) => {
    const from = { x: 150, y: 23 + 46 * i };
    const key = arrow.is_cause ? `${arrow.to}\n${arrow.note}` : String(i);
    const to = ends.get(key) || { x: 750, y: from.y };
    if (!ends.has(key)) drawThread(svg, to, arrow.to, arrow.note, arrow.is_cause ? "cycle" : "");
    ends.set(key, to);
    drawThread(svg, from, arrow.from, arrow.site);
    drawWait(svg, from, to, arrow.label);
  });
  if (shown.length < arrows.length)
    add(byId("graphs"), "p", `${arrows.length - shown.length} more waits are left out; --json lists all.`, "faint");
}

/** @type {Branch} */
const root = { name: "all", parent: null, stacks: data.stacks, children: new Map() };
for (const stack of data.stacks) {
  let branch = root;
  for (const name of stack.path) {
    /** @type {Branch} */
    const child = branch.children.get(name) || { name, parent: branch, stacks: [], children: new Map() };
    branch.children.set(name, child);
    child.stacks.push(stack);
    branch = child;
  }
}
let focused = root;

/** @param {string} name */
const matches = (name) =>
  byId("search").value !== "" && name.toLowerCase().includes(byId("search").value.toLowerCase());

/** @param {Branch} branch @param {number} depth @param {number} left @param {number} width */
function drawFrame(branch, depth, left, width) {
  const kinds = new Set(branch.stacks.map((stack) => stack.activity));
  const kind = matches(branch.name) ? "match" : kinds.size === 1 ? branch.stacks[0].activity : "mixed";
  const button = add(byId("tree"), "button", `${total(branch.stacks).toLocaleString("en")} ${branch.name}`, kind);
  button.style.cssText = `top: ${depth * 22}px; left: ${left}%; width: ${width}%`;
  button.title = `${branch.name}: ${threads(total(branch.stacks))}`;
  button.onclick = () => zoom(branch);
}

function drawTree() {
  byId("tree").replaceChildren();
  /** @param {Branch} branch */
  const size = (branch) => (byId("equal").checked ? branch.stacks.length : total(branch.stacks));
  const callers = [];
  for (let branch = focused.parent; branch; branch = branch.parent) callers.unshift(branch);
  callers.forEach((branch, depth) => drawFrame(branch, depth, 0, 100));
  const queue = [{ branch: focused, depth: callers.length, left: 0 }];
  for (const { branch, depth, left } of queue) {
    drawFrame(branch, depth, left, (100 * size(branch)) / size(focused));
    let next = left;
    for (const child of branch.children.values()) {
      queue.push({ branch: child, depth: depth + 1, left: next });
      next += (100 * size(child)) / size(focused);
    }
  }
  byId("tree").style.height = `${(queue[queue.length - 1].depth + 1) * 22}px`;
  const found = total(data.stacks.filter((stack) => stack.path.some(matches)));
  byId("found").textContent = byId("search").value ? `found in ${threads(found)}` : "";
}

/** @param {Branch} branch */
function zoom(branch) {
  focused = branch;
  const places = [...new Set(branch.stacks.map((stack) => stack.where))];
  byId("detail").textContent =
    `${branch.name}: ${threads(total(branch.stacks))}; ${places.slice(0, 5).join("; ")}` +
    (places.length > 5 ? "; …" : "");
  drawTree();
}

byId("headline").textContent = data.headline;
add(byId("answers"), "p", data.job);
for (const alarm of data.alarms) add(byId("answers"), "p", alarm, "alarm");
for (const failure of data.failed) add(byId("answers"), "p", `failed: ${failure.path}: ${failure.error}`, "faint");
for (const warning of data.warnings) add(byId("answers"), "p", `warning: ${warning}`, "faint");
data.cycles.forEach(drawCycle);
if (data.arrows.length) {
  add(byId("graphs"), "h2", "Who waits for whom");
  drawArrows(data.arrows);
}
byId("search").oninput = byId("equal").onchange = drawTree;
byId("reset").onclick = () => zoom(root);
drawTree();
