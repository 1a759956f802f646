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
    'form.card',
    brand(),
    h('label', { for: 'token' }, 'API token'),
    field,
    problem && h('p.problem.small', { role: 'alert' }, problem),
    h('button.primary', 'Sign in'),
    h('p.quiet.small', ...withCode('`agent-control token` prints it. It is kept until this tab closes.')),
  );
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    signIn(field.value.trim());
  });
  return h('main.sign-in', form);
}
