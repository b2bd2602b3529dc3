// The current view and filter. The URL's fragment holds both: #/clusters/ID?since=…&label=region%3Dwest

const FILTER_KEYS = ["since", "until", "label"];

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

/**
 * Calls the API. If the request fails, throws an Error with the server's message.
 * @param {string} path @param {string[][]} query @param {object} [body] Is sent by POST.
 */
export async function ask(path, query = [], body = undefined) {
  // The URL is relative to the page, for proxies, but omits any password in the page's own URL.
  const url = new URL(`api/v1/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url.href, sent).catch(() => Promise.reject(new Error("the server does not answer")));
  const answer = await response.json().catch(() => ({ error: `the server answered with status ${response.status}` }));
  if (answer.error) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
