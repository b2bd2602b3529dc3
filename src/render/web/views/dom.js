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
  return el("div.scroll", el("table", headings.length > 0 && el("thead", el("tr", head)), el("tbody", rows)));
}

/**
 * The first few of a long list, and a button for the rest.
 * @template T @param {HTMLElement} list @param {T[]} items @param {number} first @param {(item: T) => Child} draw
 */
export function firstFew(list, items, first, draw) {
  const shown = items.length > first + 2 ? first : items.length;
  fill(list, items.slice(0, shown).map(draw));
  if (shown === items.length) return null;
  const more = button("button.more", `Show all ${items.length.toLocaleString("en")}`, () => {
    append(list, items.slice(shown).map(draw));
    more.remove();
  });
  return more;
}
