// What an empty store's page says.

import { card, el } from "../views/dom.js";
import { ask } from "./api.js";

export async function howToStart() {
  /** @type {ServerFacts} */
  const { uses_tokens: usesTokens, db_argument: db } = await ask("server");
  const url = location.origin + location.pathname;
  const server = /^[\w:/.%-]+$/.test(url) ? url : `'${url.replace(/'/g, "%27")}'`;
  const token = usesTokens ? " --token-file upload.token" : "";
  const collect = `inquest collect --spool inquest-spool --server ${server}${token}`;
  const ways = [
    ["Send a core dump, here in a file named core:", `${collect} < core`],
    ["Send the crashes in a host's journal:", `${collect} --follow journal --flush`],
    ...(db
      ? [["On the server's machine, add the core dumps in the current folder:", `inquest ingest --db ${db} .`]]
      : []),
  ];
  return card(
    "No crash has arrived yet",
    usesTokens && el("p", "To send any, first put an upload token in a file named upload.token."),
    ways.map(([sentence, command]) => [el("p", sentence), el("code.message.command", command)]),
  );
}
