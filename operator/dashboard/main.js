import { savedToken, saveToken, takeTokenFromAddress } from './address.js';
import { Api } from './api.js';
import { dashboard } from './dashboard.js';
import { signInForm } from './sign-in.js';

let shown = new AbortController();

/** @param {string} [problem] */
function show(problem) {
  shown.abort();
  shown = new AbortController();
  const { signal } = shown;
  const token = savedToken();
  /** @type {(token: string, problem?: string) => void} */
  const useToken = (next, why) => {
    if (signal.aborted) return;
    saveToken(next);
    show(why);
  };
  document.title = 'Control';
  if (token) {
    const api = new Api(token, (reason) => useToken('', reason));
    document.body.replaceChildren(...dashboard({ api, signal, signOut: () => useToken('') }));
  } else {
    document.body.replaceChildren(signInForm(problem, useToken));
    document.querySelector('input')?.focus();
  }
}

addEventListener('hashchange', () => takeTokenFromAddress() && show());
takeTokenFromAddress();
show();
