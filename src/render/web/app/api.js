// Calls to the server. A failed one throws an Error with the server's message, and its `status`.

/** @param {string} path @param {RequestInit & {headers?: Record<string, string>}} options */
export async function request(path, options = {}) {
  // The URL is relative to the page, for proxies, but omits any password in the page's own URL.
  const url = new URL(path, location.origin + location.pathname);
  // With this header, a 401 does not open the browser's password dialog.
  const headers = { ...options.headers, ...(location.search.includes("basic") ? {} : { "X-Requested-With": "page" }) };
  const response = await fetch(url.href, { ...options, headers }).catch(() =>
    Promise.reject(new Error("the server does not answer; it may be down")),
  );
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({
    error: `the server does not answer, and something in between gave status ${response.status}`,
  }));
  const message =
    response.status === 401 && path !== "sign-in" ? "you are no longer signed in; reload the page to sign in" : error;
  throw Object.assign(new Error(message), { status: response.status });
}

/** @param {string} path @param {string[][]} query @param {object} [body] Is sent by POST. */
export async function ask(path, query = [], body = undefined) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(`api/v1/${path}?${new URLSearchParams(query)}`, sent)).json();
}

/** Takes whatever study the server has, rather than wait for a new one. */
export const ANY_STUDY = ["stale", "any"];
