/** @import { Panel, IssueData } from './view.js' */
import { messageOf } from '../api.js';
import { h } from '../dom.js';
import { repaint } from '../repaint.js';

const ENDED_NODE_STATES = ['passed', 'failed', 'rejected', 'stopped'];

/** @type {Panel} Tell, retry and stop. It is built once, so no update can touch what is being typed. */
export const controls = ({ api, name, drafts, onCommand }) => {
  const text = h('textarea', { rows: 2 });
  const tell = h('button.primary', { type: 'button', title: 'Ctrl+Enter' }, 'Tell');
  const retry = h('button', { type: 'button' }, 'Retry');
  const stop = h('button.danger', { type: 'button' }, 'Stop');
  const answer = h('p', { role: 'status' });
  const element = h('section.controls', text, h('div', tell, retry, stop, answer));
  let isSending = false;
  /** @type {string | undefined} The node that tell and stop are for. Each has a draft of its own. */
  let node;
  const draftKey = () => (node ? `${name} ${node}` : name);

  /**
   * @param {string} message
   * @param {'quiet' | 'problem'} style
   */
  function say(message, style) {
    answer.className = style;
    answer.textContent = message;
  }

  /**
   * @param {'stop' | 'retry' | 'tell'} command
   * @param {string} [message]
   */
  async function send(command, message) {
    if (isSending) return;
    isSending = true;
    say('Sending…', 'quiet');
    const sent = draftKey();
    const input = { issue: name, text: message, node: command === 'retry' ? undefined : node };
    try {
      say((await api.write(command, input)).message, 'quiet');
      if (drafts.get(sent) === message) drafts.delete(sent);
      if (sent === draftKey() && text.value === message) text.value = '';
      onCommand();
    } catch (error) {
      say(messageOf(error), 'problem');
    } finally {
      isSending = false;
    }
  }

  const sendText = () => (text.value.trim() ? send('tell', text.value) : say('Write a message first.', 'problem'));
  text.value = drafts.get(name) ?? '';
  text.addEventListener('input', () => drafts.set(draftKey(), text.value));
  text.addEventListener(
    'keydown',
    ({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && sendText(),
  );
  tell.addEventListener('click', sendText);
  retry.addEventListener('click', () => retry.ariaDisabled === 'true' || send('retry'));
  stop.addEventListener('click', () => stop.ariaDisabled === 'true' || send('stop'));

  /** @param {IssueData} data */
  function show({ issue: { phase, nodes }, node: chosen }) {
    if (chosen?.id !== node) {
      node = chosen?.id;
      text.value = drafts.get(draftKey()) ?? '';
      say('', 'quiet');
    }
    const recipient = node ?? (nodes ? 'the coordinator' : 'the agent');
    Object.assign(text, { ariaLabel: `Message to ${recipient}`, placeholder: `Tell ${recipient}…` });
    repaint(tell, node ? `Tell ${node}` : 'Tell');
    repaint(stop, node ? `Stop ${node}` : 'Stop');
    element.hidden = !api.mayWrite || (phase === 'done' && !text.value);
    // A button that is really disabled would drop the focus.
    retry.ariaDisabled = String(phase !== 'stopped' && phase !== 'needs-you');
    stop.ariaDisabled = String(
      phase === 'stopped' || phase === 'done' || ENDED_NODE_STATES.includes(chosen?.state ?? ''),
    );
  }
  return { element, show };
};
