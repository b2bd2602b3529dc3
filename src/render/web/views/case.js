// One crash: its evidence, stacks, memory and registers.

import { card, el, firstFew, folded, link, set, table } from "./dom.js";
import { shortName } from "./names.js";
import { badge, caveats, clusterName, counted, figures, labelChips, number, prose, when } from "./words.js";

/** @param {Frame} frame */
function frameName(frame) {
  if (frame.function) return frame.function;
  return frame.module && frame.module_offset ? `${frame.module}+${frame.module_offset}` : frame.address || "unknown";
}

/**
 * Lists frames. A run that repeats four times or more is shown once.
 * @param {Frame[]} frames
 */
function withoutRecursion(frames) {
  const keys = frames.map((frame) =>
    [frame.address, frame.module, frame.module_offset, frame.function, frame.file, frame.line].join("\n"),
  );
  /** @type {({level: number} | {period: number, repeats: number})[]} */
  const rows = [];
  for (let start = 0; start < frames.length;) {
    let [period, repeats] = [1, 1];
    for (let size = 1; size <= 64 && repeats === 1; size++) {
      let end = start + size;
      while (end < keys.length && keys[end] === keys[end - size]) end++;
      if (end - start >= 4 * size) [period, repeats] = [size, Math.floor((end - start) / size)];
    }
    for (let level = start; level < start + period; level++) rows.push({ level });
    if (repeats > 1) rows.push({ period, repeats });
    start += period * repeats;
  }
  return rows;
}

/** @param {Thread} thread @param {?string} site */
function stack({ frames, incomplete }, site) {
  const atSite = frames.findIndex((frame) => site && frame.function && frame.function.split("(")[0] === site);
  const body = el("tbody");
  const more = firstFew(body, withoutRecursion(frames), 16, (row) => {
    if ("period" in row) {
      const run = row.period === 1 ? "the frame above repeats" : `the ${row.period} frames above repeat`;
      const text = `${run} ${number(row.repeats)} times`;
      return el("tr", el("td"), set(el("td.faint", text), { colspan: 2 }));
    }
    const frame = frames[row.level];
    const place = frame.file && frame.line ? `${frame.file.split(/[/\\]/).pop()}:${frame.line}` : frame.module;
    return el(
      row.level === atSite ? "tr.at-site" : "tr",
      el("td.number.faint", row.level),
      el(
        "td.wrap",
        set(el("code.function", shortName(frameName(frame))), { title: [frameName(frame), frame.address].join("\n") }),
        frame.inlined && el("span.faint", " inlined"),
        frame.trust === "interpreter" && [" ", badge("plain", frame.language)],
        !frame.inlined && frame.trust === "scan" && [" ", badge("caution", "found by scanning")],
      ),
      set(el("td.faint.place", place), { title: frame.file || "" }),
    );
  });
  if (frames.length === 0) return el("p.faint", "No frames are known.");
  return [el("table.frames", body), more, incomplete && el("p.faint", `Stopped: ${incomplete}`)];
}

/** @param {Variable} variable */
function variableRow({ name, kind, type, value, points_to: target }) {
  return el(
    "tr",
    el("td.faint", kind),
    el("td", el("code", name)),
    el("td.wrap.faint", el("code", shortName(type || ""))),
    el(
      "td.wrap",
      value === null ? el("span.faint", "lost") : el("code", value),
      target && el("div", "→ ", el("code", target)),
    ),
  );
}

/**
 * The innermost frames that have variables are open.
 * @param {Case} crash
 */
function variables({ threads, variables_note: note }) {
  const frames = threads.length > 0 ? threads[0].frames : [];
  const sections = frames
    .map((frame, level) => ({ title: `#${level} ${shortName(frameName(frame))}`, rows: frame.variables || [] }))
    .filter(({ rows }) => rows.length > 0)
    .map(({ title, rows }, index) => folded(el("code", title), () => table([], rows.map(variableRow)), index < 3));
  return [el("div.variables", sections), note && el("p.faint", prose(note))];
}

/** @param {Case} crash */
const hasVariables = ({ threads }) =>
  threads.slice(0, 1).some(({ frames }) => frames.some((frame) => frame.variables && frame.variables.length > 0));

/** @type {Record<string, string>} */
const SOURCES = { core: "a core dump", minidump: "a minidump", text: "a log", import: "another system" };

/** @param {Case} crash */
function memory({ stack_words: words, registers }) {
  const sp = registers.rsp || registers.esp || registers.sp;
  const rows = words.map((word, index) => {
    const offset = sp && BigInt(word.address) - BigInt(sp);
    const gap = index > 0 && BigInt(word.address) - BigInt(words[index - 1].address) > 8;
    const kind = !word.remark ? "" : /intact|live return/.test(word.remark) ? ".sound" : ".damaged";
    return [
      gap && el("tr", el("td.number.faint", "⋮")),
      el(
        `tr${kind}`,
        el(
          "td.number",
          typeof offset === "bigint" &&
            (offset ? el("code.faint", `sp${offset > 0 ? "+" : ""}${offset}`) : el("b", "sp →")),
        ),
        el("td", el("code.faint", word.address)),
        el("td.number", word.value ? el("code", word.value) : el("span.faint", "unreadable")),
        el("td.points-to", word.points_to && shortName(word.points_to)),
        el("td.remark", word.remark && `← ${word.remark}`),
      ),
    ];
  });
  return el("div.memory", table(["#", "Address", "#Value", "Points to", ""], rows));
}

/** @param {Case} crash */
function registerGrid({ registers, fault_address: fault }) {
  const cells = Object.entries(registers).map(([name, value]) => {
    const faulted = value === fault && (value !== "0x0" || /^(rip|eip|pc)$/.test(name));
    return el(faulted ? "div.damaged" : "div", el("dt", name), el("dd", value));
  });
  return el("dl.registers", cells);
}

/**
 * Threads with the same stack are shown once.
 * @param {Thread[]} threads
 */
function otherThreads(threads) {
  /** @type {Map<string, Thread[]>} */
  const groups = new Map();
  for (const thread of threads) {
    const key = thread.frames.map((frame) => frame.address + frameName(frame)).join("\n");
    if (!groups.has(key)) groups.set(key, []);
    (groups.get(key) || []).push(thread);
  }
  const list = el("div");
  const more = firstFew(
    list,
    [...groups.values()].sort((a, b) => b.length - a.length),
    10,
    (alike) => {
      const ids =
        alike
          .slice(0, 6)
          .map((thread) => thread.id)
          .join(", ") + (alike.length > 6 ? ", …" : "");
      return [
        el("h4", alike.length > 1 ? `${counted(alike.length, "thread")}: ${ids}` : `Thread ${ids}`),
        stack(alike[0], null),
      ];
    },
  );
  return [list, more];
}

/** @param {Case} crash */
function appendices({ threads, modules, measurements }) {
  const measured = Object.entries(measurements).filter(([, value]) => value !== null);
  /** @param {Child[]} cells */
  const row = (cells) =>
    el(
      "tr",
      cells.map((cell) => el("td.wrap", el("code", cell))),
    );
  const moduleRows = () => modules.map((module) => row([module.name, module.version, module.path]));
  return [
    threads.length > 1 && folded(counted(threads.length - 1, "other thread"), () => otherThreads(threads.slice(1))),
    modules.length > 0 &&
      folded(counted(modules.length, "module"), () => table(["Name", "Version", "Path"], moduleRows())),
    measured.length > 0 && folded(counted(measured.length, "measurement"), () => table([], measured.map(row))),
  ];
}

/** @param {Case} crash */
const signalOf = ({ signal, signal_code: code }) => signal && (code ? `${signal} (${code})` : signal);

/** @param {Case} crash */
function evidence(crash) {
  return [
    crash.summary && el("p.lead", prose(crash.summary)),
    crash.origin && el("p.origin", prose(crash.origin.description)),
    crash.message && el("p", el("code.message", crash.message)),
    crash.evidence.length > 0 &&
      el(
        "ul.evidence",
        crash.evidence.map((sentence) => el("li", prose(sentence))),
      ),
    !crash.summary && !crash.message && crash.evidence.length === 0 && el("p.faint", "The case came with no evidence."),
  ];
}

/**
 * A case, shown as the typical example of its cluster.
 * @param {Case} crash @param {Links} links
 */
export function typicalCase(crash, links) {
  const marked = crash.stack_words.some((word) => word.remark && !/live return/.test(word.remark));
  const facts = [
    crash.time && `${when(crash.time)} UTC`,
    signalOf(crash),
    crash.confidence && `${crash.confidence} confidence`,
    `from ${SOURCES[crash.source]}`,
  ];
  return card(
    "A typical case",
    el(
      "p.faint",
      link(links.case(crash.id), el("code", crash.id)),
      facts.map((fact) => fact && ` · ${fact}`),
    ),
    labelChips(crash.labels, links),
    el(
      "div.pair",
      el("div", el("h4", "Evidence"), evidence(crash)),
      el(
        "div",
        el("h4", "Stack"),
        crash.threads.slice(0, 1).map((thread) => stack(thread, crash.site)),
      ),
    ),
    caveats(crash.warnings),
    hasVariables(crash) && folded("Variables", () => variables(crash)),
    crash.stack_words.length > 0 && folded("Memory at the stack pointer", () => memory(crash), marked),
    Object.keys(crash.registers).length > 0 && folded("Registers at the fault", () => registerGrid(crash)),
    appendices(crash),
  );
}

/** @param {Case} crash @param {Links} links @param {Child} actions */
export function caseView(crash, links, actions) {
  const isFromDump = ["core", "minidump"].includes(crash.source);
  const details = appendices(crash).filter(Boolean);
  return [
    el(
      "div.kicker",
      "Case ",
      el("code", crash.id),
      " of cluster ",
      link(links.cluster(crash.cluster), el("code", crash.cluster)),
      " ",
      actions,
    ),
    el(
      "h1",
      clusterName(crash),
      crash.confidence && [
        " ",
        badge(crash.confidence === "high" ? "plain" : "caution", `${crash.confidence} confidence`),
      ],
    ),
    figures([
      ["Time (UTC)", when(crash.time)],
      ["Program", crash.program],
      ["Signal", signalOf(crash)],
      ["Fault address", crash.fault_address],
      ["CPU", crash.cpu],
      ["Architecture", crash.architecture],
      ["Read from", SOURCES[crash.source]],
    ]),
    crash.command_line && el("p.faint", "Command line: ", el("code.message", crash.command_line.join(" "))),
    labelChips(crash.labels, links),
    caveats(crash.warnings),
    card("Evidence", evidence(crash)),
    crash.threads
      .slice(0, 1)
      .map((thread) => card(`The crashing thread${thread.id ? `, ${thread.id}` : ""}`, stack(thread, crash.site))),
    isFromDump && card("Variables", variables(crash)),
    isFromDump &&
      card(
        "Memory at the stack pointer",
        crash.stack_words.length > 0 ? memory(crash) : el("p.faint", "The case was stored without memory."),
      ),
    Object.keys(crash.registers).length > 0 && card("Registers at the fault", registerGrid(crash)),
    details.length > 0 && el("section.card", details),
  ];
}
