// Long names and ids, made to fit. Whatever is left out leaves a "…".

const NAME_TOKENS = /operator(?:\(\)|<=>|<<|>>|<|>)|->|\(anonymous namespace\)| \(|[^]/gu;

/** @param {string} name @param {number} keptDepth */
function withoutBracketsBelow(name, keptDepth) {
  let [kept, inside, depth] = ["", "", 0];
  for (const token of name.match(NAME_TOKENS) || []) {
    if ((token === ">" || token === ")") && depth > 0 && --depth === keptDepth) {
      kept += inside.length > 3 ? "..." : inside;
      inside = "";
    }
    if (depth <= keptDepth) kept += token;
    else inside += token;
    // Outside all brackets, " (" starts the file and line of a site.
    if (token === "<" || token === "(" || (token === " (" && depth > 0)) depth++;
  }
  return depth > keptDepth ? `${kept}...` : kept;
}

/**
 * Fits a C++ name by leaving out what is inside its brackets, as `short_name` does for the terminal.
 * @param {string} name
 */
export function shortName(name, room = 80) {
  if (name.length <= room) return name;
  let kept = withoutBracketsBelow(name, 1);
  if (kept.length > room && !name.startsWith("<")) kept = withoutBracketsBelow(name, 0);
  return (kept.length <= 2 * room ? kept : `...${[...kept].slice(-room).join("")}`).replace(/\.{3}/g, "…");
}

/**
 * Leaves out the long template arguments of the names in a sentence.
 * @param {string} sentence
 */
export function withShortNames(sentence) {
  let [kept, inside, depth] = ["", "", 0];
  for (const token of sentence.match(NAME_TOKENS) || []) {
    if (token === ">" && depth > 0 && --depth === 0) {
      kept += inside.length > 60 ? "…" : inside;
      inside = "";
    }
    const opens = token === "<" && (depth > 0 || /\w/.test(kept.slice(-1)));
    if (depth === 0) kept += token;
    else inside += token;
    if (opens) depth++;
  }
  return kept + inside;
}

/**
 * Ids and versions may differ at either end, so they lose their middle.
 * @param {string} text
 */
export function shortId(text, room = 20) {
  const letters = [...text];
  const end = Math.floor(room / 3);
  return letters.length <= room ? text : `${letters.slice(0, room - end - 1).join("")}…${letters.slice(-end).join("")}`;
}
