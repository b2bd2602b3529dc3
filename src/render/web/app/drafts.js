// What is typed stays in its field until it is saved, whatever is drawn or opened meanwhile.

/** @param {string} subject @param {{name: string}} field */
const draftKey = (subject, field) => `inquest.draft ${location.pathname} ${subject} ${field.name}`;

/** @template {HTMLInputElement | HTMLTextAreaElement} T @param {string} subject @param {T} field */
export function withDraft(subject, field) {
  const key = draftKey(subject, field);
  field.value = localStorage.getItem(key) || "";
  field.addEventListener("input", () =>
    field.value ? localStorage.setItem(key, field.value) : localStorage.removeItem(key),
  );
  return field;
}

/** @param {string} subject @param {(HTMLInputElement | HTMLTextAreaElement)[]} fields */
export function forgetDrafts(subject, fields) {
  for (const field of fields) {
    localStorage.removeItem(draftKey(subject, field));
    field.value = "";
  }
}
