// The URL's fragment holds the view, its filter and the state of its lists: #/clusters/ID?label=region%3Dwest&page=2

export const FILTER_KEYS = ["since", "until", "label"];

export function currentPlace() {
  const [, kind = "", name = "", query = ""] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) || [];
  return { kind, name: decodeURIComponent(name), state: new URLSearchParams(query) };
}

/** The part of the state that is kept when the view changes. */
export function currentFilter() {
  return new URLSearchParams([...currentPlace().state].filter(([key]) => FILTER_KEYS.includes(key)));
}

/** @param {string} kind @param {string} name */
export function hrefOf(kind, name, state = currentFilter()) {
  const query = state.toString();
  return `#/${kind}${name && `/${encodeURIComponent(name)}`}${query && `?${query}`}`;
}

/** @type {Links} */
export const pageLinks = {
  cluster: (id) => hrefOf("clusters", id),
  host: (name) => hrefOf("hosts", name),
  case: (id) => hrefOf("cases", id),
  label(key, value) {
    // Such a key could not be parsed back out of KEY=VALUE.
    if (key.includes("=")) return null;
    const filter = currentFilter();
    if (!filter.getAll("label").includes(`${key}=${value}`)) filter.append("label", `${key}=${value}`);
    return hrefOf("", "", filter);
  },
};

/** @param {string} key @param {number} size */
export function offsetInUrl(key, size) {
  const page = Number(currentPlace().state.get(key));
  return Number.isInteger(page) && page > 1 ? (page - 1) * size : 0;
}
