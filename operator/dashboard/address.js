// The URL's fragment holds the token on the first visit, and after that names the Issue that is open.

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

export function issueInAddress() {
  return fragment().get('issue') || undefined;
}

/** @param {string} [issue] none for the overview */
export function addressOf(issue) {
  return `#${new URLSearchParams({ issue: issue ?? '' })}`;
}
