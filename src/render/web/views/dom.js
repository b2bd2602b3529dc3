// Builds elements. Text from a crash reaches the page only through here, as text nodes: nothing is parsed as HTML.

/** @param {Element} parent @param {Child[]} children */
function append(parent, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(parent, child);
    else if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(String(child));
  }
}

/** @param {string} selector A tag and its classes: "p.faint". @param {Child[]} children */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  append(element, children);
  return element;
}

/** @template {Element} T @param {T} element @param {Record<string, string | number>} attributes */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.textContent = "";
  append(parent, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  append(element, children);
  return element;
}

/**
 * A link, or plain text if there is no URL.
 * @param {?string} href @param {Child[]} children
 */
export function link(href, ...children) {
  return href ? set(el("a", children), { href }) : el("span", children);
}

/** @param {string} selector @param {Child} label @param {() => void} action */
export function button(selector, label, action) {
  const element = set(el(selector, label), { type: "button" });
  element.addEventListener("click", action);
  return element;
}

/** @param {string} name @param {string} label @param {Record<string, string | number>} attributes */
export function input(name, label, attributes) {
  return set(document.createElement("input"), { name, "aria-label": label, autocomplete: "off", ...attributes });
}

/** @param {string} title @param {Child[]} children */
export function card(title, ...children) {
  return el("section.card", el("h3", title), children);
}

/**
 * A collapsible section whose content is built when it is first opened.
 * @param {Child} title @param {() => Child} content
 */
export function folded(title, content, open = false) {
  const details = /** @type {HTMLDetailsElement} */ (el("details", el("summary", title)));
  const build = () => details.open && details.childElementCount === 1 && details.append(el("div", content()));
  details.addEventListener("toggle", build);
  details.open = open;
  build();
  return details;
}

/**
 * A heading that starts with "#" marks a numeric column.
 * @param {string[]} headings @param {Child} rows
 */
export function table(headings, rows) {
  const head = headings.map((text) => el(text.startsWith("#") ? "th.number" : "th", text.replace(/^#/, "")));
  const body = el("tbody", rows);
  labelCells(body, headings);
  return el(
    "div.scroll",
    headings.length > 0 ? el("table.listing", el("thead", el("tr", head)), body) : el("table", body),
  );
}

/**
 * A narrow screen has no room for a table's head, so there each cell shows its own heading.
 * @param {Element} body @param {string[]} headings
 */
export function labelCells(body, headings) {
  for (const row of body.children)
    [...row.children].forEach((cell, column) =>
      set(cell, { "data-heading": (headings[column] || "").replace(/^#/, "") }),
    );
}

/**
 * The first few of a long list, and a button for the rest. On paper the first `printed` are shown.
 * @template T @param {HTMLElement} list @param {T[]} items @param {number} first @param {(item: T) => Child} draw
 */
export function firstFew(list, items, first, draw, printed = 60) {
  const shown = items.length > first + 2 ? first : items.length;
  fill(list, items.slice(0, shown).map(draw));
  if (shown === items.length) return null;
  const drawn = Math.max(shown, Math.min(printed, items.length));
  const extra = el("div", items.slice(shown, drawn).map(draw));
  const onPaper = [...extra.children];
  for (const element of onPaper) element.classList.add("on-paper");
  list.append(...extra.childNodes);
  const more = button("button.more", `Show all ${items.length.toLocaleString("en")}`, () => {
    for (const element of onPaper) element.classList.remove("on-paper");
    append(list, items.slice(drawn).map(draw));
    more.remove();
  });
  return set(more, { "data-on-paper": drawn < items.length ? `${items.length - drawn} more are not printed.` : "" });
}

/**
 * "26 to 50 of 1,204", with buttons for the pages before and after.
 * @param {{total: number, offset: number, shown: number, size: number}} page @param {[string, string]} names
 * @param {(number: number) => void} turnTo Pages are counted from 1.
 */
export function pager({ total, offset, shown, size }, [previous, next], turnTo) {
  const [first, last, all] = [offset + 1, offset + shown, total].map((count) => count.toLocaleString("en"));
  const current = Math.ceil(offset / size) + 1;
  return el(
    "div.spread.pager",
    el("span.faint", shown > 0 ? `${first} to ${last} of ${all}` : `The list of ${all} ends before this page`),
    el(
      "span",
      offset > 0 && button("button", previous, () => turnTo(shown > 0 ? current - 1 : Math.ceil(total / size))),
      offset + shown < total && button("button", next, () => turnTo(current + 1)),
    ),
  );
}

/** @param {unknown} error */
export function problemLine(error) {
  const sentence = /** @type {Error} */ (error).message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
  return set(el("p.problem", `${sentence}.`), { role: "alert" });
}
