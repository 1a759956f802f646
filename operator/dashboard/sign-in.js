import { brand, withCode } from './components.js';
import { h } from './dom.js';

/**
 * @param {string | undefined} problem with the last token
 * @param {(token: string) => void} signIn
 */
export function signInForm(problem, signIn) {
  const field = h('input', {
    id: 'token',
    type: 'password',
    autocomplete: 'off',
    required: true,
    // Anything else cannot travel in a header.
    pattern: '[ -~]+',
    title: 'A token has only ASCII characters.',
  });
  const form = h(
    'form',
    { class: 'card' },
    brand(),
    h('label', { for: 'token' }, 'API token'),
    field,
    problem && h('p', { class: 'problem', role: 'alert' }, problem),
    h('button', { class: 'primary' }, 'Sign in'),
    h('p', { class: 'quiet' }, ...withCode('`agent-control token` prints it. It is kept until this tab closes.')),
  );
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    signIn(field.value.trim());
  });
  return h('main', { class: 'sign-in' }, form);
}
