// The sign-in form. It keeps the URL, so a link to any view leads there afterwards.

import { request } from "./api.js";

const [form, token, problem, dialogLink] = ["form", "input", ".problem", "a"].map(
  (selector) => /** @type {HTMLInputElement & HTMLAnchorElement} */ (document.querySelector(selector)),
);

async function signIn() {
  await request("sign-in", { method: "POST", body: JSON.stringify({ token: token.value }) });
  await request("api/v1/server").catch(() =>
    Promise.reject(new Error("the token is right, but the browser keeps no cookie")),
  );
  location.reload();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  problem.textContent = "";
  signIn().catch((error) => (problem.textContent = `Not signed in: ${error.message}.`));
});
dialogLink.hash = location.hash;
// A browser sends the password in a URL only after a Basic challenge.
if (dialogLink.password) location.replace(`?basic${location.hash}`);
