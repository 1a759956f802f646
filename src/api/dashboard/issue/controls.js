/** @import { Panel, Reading } from './view.js' */
import { messageOf } from '../api.js';
import { h } from '../dom.js';

/** @type {Panel} Tell, retry and stop. It is built once, so no update can touch what is being typed. */
export const controls = ({ api, name, drafts, onOrder }) => {
  const text = h('textarea', { rows: 2, 'aria-label': 'Message to the agent', placeholder: 'Tell the agent…' });
  const tell = h('button', { class: 'primary', type: 'button', title: 'Ctrl+Enter' }, 'Tell');
  const retry = h('button', { type: 'button' }, 'Retry');
  const stop = h('button', { class: 'danger', type: 'button' }, 'Stop');
  const answer = h('p', { role: 'status' });
  const element = h('section', { class: 'controls' }, text, h('div', {}, tell, retry, stop, answer));
  let isSending = false;

  /**
   * @param {string} message
   * @param {'quiet' | 'problem'} look
   */
  function say(message, look) {
    answer.className = look;
    answer.textContent = message;
  }

  /**
   * @param {'stop' | 'retry' | 'tell'} order
   * @param {string} [message]
   */
  async function send(order, message) {
    if (isSending) return;
    isSending = true;
    say('Sending…', 'quiet');
    try {
      say((await api.write(order, { issue: name, text: message })).message, 'quiet');
      if (drafts.get(name) === message) drafts.delete(name);
      if (text.value === message) text.value = '';
      onOrder();
    } catch (error) {
      say(messageOf(error), 'problem');
    } finally {
      isSending = false;
    }
  }

  const sendText = () => (text.value.trim() ? send('tell', text.value) : say('Write a message first.', 'problem'));
  text.value = drafts.get(name) ?? '';
  text.addEventListener('input', () => drafts.set(name, text.value));
  text.addEventListener(
    'keydown',
    ({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && sendText(),
  );
  tell.addEventListener('click', sendText);
  retry.addEventListener('click', () => retry.ariaDisabled === 'true' || send('retry'));
  stop.addEventListener('click', () => stop.ariaDisabled === 'true' || send('stop'));

  /** @param {Reading} reading */
  function show({ issue: { phase } }) {
    element.hidden = !api.mayWrite || (phase === 'done' && !text.value);
    // A button that is really disabled would drop the focus.
    retry.ariaDisabled = String(phase !== 'stopped' && phase !== 'needs-you');
    stop.ariaDisabled = String(phase === 'stopped' || phase === 'done');
  }
  return { element, show };
};
