// Small pieces that several views share.

/** @import { Phase } from './api.js' */
/** @import { Child } from './dom.js' */
import { h } from './dom.js';

/**
 * A link that opens in a new tab. Nothing for an address that is not http or https.
 * @param {string | null | undefined} url
 * @param {string | Element} text one that is a string must be the only such link in its region
 */
export function externalLink(url, text) {
  if (!url || !/^https?:\/\//i.test(url)) return undefined;
  return h(
    'a.out',
    { href: url, target: '_blank', rel: 'noreferrer', 'data-key': typeof text === 'string' && `link ${text}` },
    text,
  );
}

/** @param {Phase} phase */
export function phaseBadge(phase) {
  return h('span.phase', { 'data-phase': phase }, phase.replace('-', ' '));
}

/**
 * Control's sentences put commands and paths in backticks.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h('code', part) : part));
}

/**
 * @param {string} at
 * @param {string} text
 */
export function time(at, text) {
  return h('time', { datetime: at, title: new Date(at).toLocaleString() }, text);
}

/** @param {[name: string, ...value: Child[]][]} rows those with no value are left out */
export function facts(rows) {
  const filled = rows.filter(([, ...value]) => value.some(Boolean));
  return h('dl.facts.small', ...filled.map(([name, ...value]) => h('div', h('dt.quiet', name), h('dd', ...value))));
}

export function brand() {
  return h('h1.brand', h('img', { src: 'icon.svg', alt: '', width: 22, height: 22 }), 'Control');
}
