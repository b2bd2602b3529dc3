// The merged stacks, callers above the functions that they call, with zoom and search.

import { button, el, fill, input, set } from "../views/dom.js";
import { shortName } from "../views/names.js";

/**
 * @typedef {{name: string, place: string, parent: ?Branch, stacks: FoldedStack[],
 *            children: Map<string, Branch>}} Branch
 */

const [ROW_HEIGHT, MIN_STACK_WIDTH, MAX_WIDENED_STACKS] = [35, 150, 24];
const ACTIVITIES = { lock: "lock", mpi: "MPI", join: "join", running: "running", io: "idle or I/O" };

/** @param {number} count */
const threadCount = (count) => `${count.toLocaleString("en")} thread${count === 1 ? "" : "s"}`;
/** @param {FoldedStack[]} stacks */
const threadsIn = (stacks) => stacks.reduce((sum, stack) => sum + stack.threads.length, 0);
/** @param {FoldedStack[]} stacks */
const beforeIn = (stacks) => stacks.reduce((sum, stack) => sum + stack.before, 0);

/** @param {FoldedStack[]} stacks */
function merged(stacks) {
  /** @type {Branch} */
  const root = { name: "all", place: "", parent: null, stacks, children: new Map() };
  for (const stack of stacks) {
    let branch = root;
    for (const [name, place] of stack.path) {
      const key = `${name}\n${place}`;
      /** @type {Branch} */
      const child = branch.children.get(key) || { name, place, parent: branch, stacks: [], children: new Map() };
      branch.children.set(key, child);
      child.stacks.push(stack);
      branch = child;
    }
  }
  return root;
}

/**
 * A number is a thread's id or a rank. Other text is looked for in functions, files, threads' names and hosts.
 * @param {StacksData} data @param {string} typed
 */
function find({ stacks, sources, thread_names: names }, typed) {
  const text = typed.trim().toLowerCase();
  const [, kind = "", digits = ""] = /^(thread|lwp|tid|rank)? *(\d+)$/.exec(text) || [];
  /** @param {string} value */
  const holds = (value) => text !== "" && !digits && value.toLowerCase().includes(text);
  /** @param {[?number, number, number]} thread */
  const isWanted = ([id, source, name]) =>
    digits
      ? (kind !== "rank" && id === Number(digits)) ||
        (["", "rank"].includes(kind) && sources[source].rank === Number(digits))
      : holds(names[name]) || holds(sources[source].host);
  const ofThreads = new Set(stacks.filter((stack) => stack.threads.some(isWanted)));
  /** @param {FoldedStack} stack */
  const countIn = (stack) => (stack.path.flat().some(holds) ? stack.threads : stack.threads.filter(isWanted)).length;
  return {
    count: stacks.reduce((sum, stack) => sum + countIn(stack), 0),
    has: (/** @type {Branch} */ { name, place, stacks: own, parent }) =>
      parent !== null && (holds(name) || holds(place) || own.some((stack) => ofThreads.has(stack))),
  };
}

/** @param {StacksData} data */
export function stackTree(data) {
  const root = merged(data.stacks);
  let focused = root;
  const search = input("search", "Search", {
    id: "search",
    type: "search",
    placeholder: "Function, file, thread id or rank",
  });
  const isEqual = input("equal", "One width for each stack", { type: "checkbox", checked: "" });
  const [tree, found, detail] = ["tree", "found", "detail"].map((id) => set(el("div"), { id }));

  /** @param {FoldedStack[]} stacks */
  function countOf(stacks) {
    const [before, after] = [beforeIn(stacks), threadsIn(stacks) - beforeIn(stacks)];
    const counts = data.is_comparison ? [before, after] : [threadsIn(stacks)];
    return counts.map((count) => count.toLocaleString("en")).join(" → ");
  }

  /** @param {FoldedStack[]} stacks */
  function colourOf(stacks) {
    if (data.is_comparison) return ["fewer", "mixed", "more"][Math.sign(threadsIn(stacks) - 2 * beforeIn(stacks)) + 1];
    return stacks.length > 0 && stacks.every(({ activity }) => activity === stacks[0].activity)
      ? stacks[0].activity
      : "mixed";
  }

  /** @param {Branch} branch */
  function zoom(branch) {
    focused = branch;
    const places = [...new Set(branch.stacks.map((stack) => stack.where))];
    const where = places.slice(0, 5).join("; ") + (places.length > 5 ? "; …" : "");
    fill(
      detail,
      el("code", branch.name),
      ` ${branch.place}`.trimEnd(),
      `, threads: ${countOf(branch.stacks)}; ${where}`,
    );
    draw();
  }

  function draw() {
    const matches = find(data, search.value);
    /** @param {Branch} branch */
    const size = (branch) => (isEqual.checked ? branch.stacks.length : threadsIn(branch.stacks));
    /** @type {{branch: Branch, depth: number, left: number, width: number}[]} */
    const frames = [];
    for (let caller = focused.parent; caller; caller = caller.parent)
      frames.unshift({ branch: caller, depth: 0, left: 0, width: 100 });
    frames.forEach((frame, depth) => (frame.depth = depth));
    const queue = [{ branch: focused, depth: frames.length, left: 0, width: 100 }];
    for (const frame of queue) {
      let { left } = frame;
      for (const branch of frame.branch.children.values()) {
        queue.push({ branch, depth: frame.depth + 1, left, width: (100 * size(branch)) / size(focused) });
        left += queue[queue.length - 1].width;
      }
    }
    const buttons = [...frames, ...queue].map(({ branch, depth, left, width }) => {
      const label = [el("span", `${countOf(branch.stacks)} ${shortName(branch.name, 40)}`), el("small", branch.place)];
      const frame = button(`button.${matches.has(branch) ? "match" : colourOf(branch.stacks)}`, label, () =>
        zoom(branch),
      );
      frame.style.cssText = `top: ${depth * ROW_HEIGHT}px; left: ${left}%; width: ${width}%`;
      return set(frame, { title: `${branch.name}\n${branch.place}`.trim() });
    });
    fill(tree, buttons);
    tree.style.height = `${(queue[queue.length - 1].depth + 1) * ROW_HEIGHT}px`;
    tree.style.minWidth = `${MIN_STACK_WIDTH * Math.min(focused.stacks.length, MAX_WIDENED_STACKS)}px`;
    fill(found, search.value && `found in ${threadCount(matches.count)}`);
  }

  search.addEventListener("input", () => {
    zoom(root);
    const match = [...tree.querySelectorAll(".match")].pop();
    if (match instanceof HTMLElement && tree.parentElement) tree.parentElement.scrollLeft = match.offsetLeft;
  });
  isEqual.addEventListener("change", draw);
  fill(detail, "Callers are above the functions that they call. Click a frame to zoom in.");
  draw();
  const colours = data.is_comparison ? { more: "more threads", fewer: "fewer threads" } : ACTIVITIES;
  return [
    el(
      "div.tools",
      search,
      set(
        button("button", "Reset zoom", () => zoom(root)),
        { id: "reset" },
      ),
      el("label", isEqual, " One width for each stack, so that rare ones show"),
      Object.entries(colours).map(([colour, meaning]) => el(`span.key.${colour}`, meaning)),
      found,
    ),
    detail,
    el("div.scroll", tree),
  ];
}
