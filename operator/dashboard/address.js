// The URL's fragment holds the token on the first visit, and after that the view, the filters and the open Issue.

const TOKEN = 'control-token';

function fragment() {
  return new URLSearchParams(location.hash.slice(1));
}

/** Moves a link's token out of the address bar and the history. Returns whether there was one. */
export function takeTokenFromAddress() {
  const rest = fragment();
  const token = rest.get('token');
  if (token === null) return false;
  saveToken(token);
  rest.delete('token');
  history.replaceState(null, '', `${location.pathname}${rest.size > 0 ? `#${rest}` : ''}`);
  return true;
}

/** @param {string} token kept until the tab closes; empty to forget it */
export function saveToken(token) {
  sessionStorage.setItem(TOKEN, token);
}

export function savedToken() {
  return sessionStorage.getItem(TOKEN);
}

/** @typedef {Partial<Record<(typeof FILTERS)[number], string>>} Filter */

const FILTERS = /** @type {const} */ (['search', 'repo', 'phase', 'agent']);

export function issueInAddress() {
  return fragment().get('issue') || undefined;
}

export function showsStats() {
  return fragment().get('view') === 'stats';
}

export function daysInAddress() {
  return fragment().get('days');
}

/** @returns {Filter} */
export function filtersInAddress() {
  return Object.fromEntries(FILTERS.map((name) => [name, fragment().get(name)]).filter(([, value]) => value));
}

/** @param {Record<string, string | undefined>} changes an empty value takes its part away */
export function addressWith(changes) {
  const parts = Object.entries({ ...Object.fromEntries(fragment()), ...changes });
  const kept = parts.flatMap(([name, value]) => (value ? [[name, value]] : []));
  // A bare # would scroll to the top.
  return `#${kept.length > 0 ? new URLSearchParams(kept) : 'issue='}`;
}
