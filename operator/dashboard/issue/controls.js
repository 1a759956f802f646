import { messageOf, Unreachable } from '../api.js';
import { h } from '../dom.js';
import { forgetDraft, readDraft, saveDraft } from '../drafts.js';
import { spelledOut } from '../format.js';
import { repaint } from '../repaint.js';

/** @import { Reply } from '../api.js' */
/** @import { Panel, IssueData } from './view.js' */
/** @typedef {Reply<'explain'>['actions'][number]} Action */

/** After that the status tells what came of it. */
const ANSWER_SHOWN_MS = 10_000;

/** @type {Panel} The actions that apply now. The fields are built once, so no update can touch what is being typed. */
export const controls = ({ api, name, onCommand }) => {
  const text = h('textarea', { rows: 2 });
  const path = h('input', { 'aria-label': 'Path to allow', placeholder: 'Path to allow' });
  const buttons = h('div');
  const answer = h('p', { role: 'status' });
  const element = h('section.controls', { tabindex: -1, 'aria-label': 'Actions' }, text, path, buttons, answer);
  /** @type {Action[]} */
  let offered = [];
  /** @type {string | undefined} The node that tell and stop are for. Each has a draft of its own. */
  let node;
  let isSending = false;
  let wasUnreachable = false;
  let clearing = 0;
  /** @type {string | undefined} The key of the action whose error is shown. */
  let failed;
  const recipient = () => (node ? `${name} ${node}` : name);

  /**
   * @param {string} message
   * @param {'quiet' | 'problem'} style
   */
  function say(message, style) {
    clearTimeout(clearing);
    wasUnreachable = false;
    answer.className = style;
    answer.textContent = message;
  }

  function clearSoon() {
    failed = undefined;
    clearing = window.setTimeout(() => say('', 'quiet'), ANSWER_SHOWN_MS);
  }

  /** @param {Action | undefined} action */
  async function send(action) {
    if (!action || isSending) return;
    if (action.name === 'tell' && !text.value.trim()) return say('Write a message first.', 'problem');
    isSending = true;
    failed = undefined;
    say('Sending…', 'quiet');
    const to = recipient();
    const draft = action.name === 'tell' ? saveDraft(to, text.value) : undefined;
    const { subject, revision } = action;
    const allowed = action.name === 'allow' ? (action.path ?? path.value) : undefined;
    try {
      const reply = await api.write(action.name, {
        issue: name,
        node: action.node,
        subject,
        revision,
        path: allowed,
        ...draft,
      });
      say(reply.message, 'quiet');
      clearSoon();
      if (draft && readDraft(to)?.text === draft.text) forgetDraft(to);
      if (to === recipient() && text.value === draft?.text) text.value = '';
      onCommand();
    } catch (error) {
      say(messageOf(error), 'problem');
      wasUnreachable = error instanceof Unreachable;
      failed = keyOf(action);
    } finally {
      isSending = false;
    }
  }

  text.value = readDraft(name)?.text ?? '';
  text.addEventListener('input', () => (text.value ? saveDraft(recipient(), text.value) : forgetDraft(recipient())));
  text.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey)) send(offered.find((action) => action.name === 'tell'));
  });
  buttons.addEventListener('click', ({ target }) => {
    const key = target instanceof Element && target.closest('button')?.dataset.key;
    send(offered.find((action) => keyOf(action) === key));
  });

  /** @param {IssueData} data */
  function show({ issue: { nodes }, explained, node: chosen }) {
    if (chosen?.id !== node) {
      node = chosen?.id;
      text.value = readDraft(recipient())?.text ?? '';
      say('', 'quiet');
    }
    if (wasUnreachable) say('No reply came. It is safe to send it again.', 'problem');
    offered = explained.actions.filter((action) => !['tell', 'stop'].includes(action.name) || action.node === node);
    if (failed && !offered.some((action) => keyOf(action) === failed)) clearSoon();
    const who = node ?? (nodes ? 'the coordinator' : 'the agent');
    const tell = offered.find((action) => action.name === 'tell');
    Object.assign(text, {
      ariaLabel: `Message to ${who}`,
      placeholder: `${tell?.isAnswer ? 'Answer' : 'Tell'} ${who}…`,
    });
    text.hidden = !tell && !text.value;
    path.hidden = !offered.some((action) => action.name === 'allow' && !action.path);
    element.hidden = !api.mayWrite || (offered.length === 0 && !text.value && !answer.textContent);

    const hadFocus = buttons.contains(document.activeElement);
    repaint(buttons, ...offered.map((action, index) => button(action, index === 0)));
    if (hadFocus && !buttons.contains(document.activeElement)) element.focus({ preventScroll: true });
  }
  return { element, show };
};

/** @param {Action} action */
function keyOf(action) {
  return JSON.stringify(action);
}

/**
 * @param {Action} action
 * @param {boolean} isFirst
 */
function button(action, isFirst) {
  const { name, node, path, subject = '', what, isAnswer } = action;
  const label = {
    tell: [isAnswer ? 'Answer' : 'Tell', node],
    approve: ['Approve', what === 'head' || what === 'push' ? subject.slice(0, 7) : subject],
    allow: ['Allow', path?.replace(/\\(.)/g, '$1')],
    retry: ['Retry'],
    run: ['Run'],
    dismiss: ['Dismiss'],
    stop: ['Stop', node],
  }[name];
  const title = { tell: 'Ctrl+Enter', run: 'Approves the Issue as it reads on GitHub now' }[
    /** @type {string} */ (name)
  ];
  const style = name === 'stop' ? 'danger' : isFirst ? 'primary' : undefined;
  return h(
    'button',
    { type: 'button', class: style, title, 'data-key': keyOf(action) },
    spelledOut(label.filter(Boolean).join(' ')),
  );
}
