// Unsent messages. They outlast a reload, another Issue and a sign-in, until the tab closes.

/** @typedef {{ text: string, key: string }} Draft `key` lets Control store it once, however often it is sent */

/**
 * @param {string} recipient
 * @returns {Draft | undefined}
 */
export function readDraft(recipient) {
  return JSON.parse(sessionStorage.getItem(`draft ${recipient}`) ?? 'null') ?? undefined;
}

/**
 * @param {string} recipient
 * @param {string} text
 */
export function saveDraft(recipient, text) {
  // Not `randomUUID`, which a page on plain HTTP lacks.
  const draft = { text, key: readDraft(recipient)?.key ?? crypto.getRandomValues(new Uint32Array(4)).join('-') };
  sessionStorage.setItem(`draft ${recipient}`, JSON.stringify(draft));
  return draft;
}

/** @param {string} recipient */
export function forgetDraft(recipient) {
  sessionStorage.removeItem(`draft ${recipient}`);
}
