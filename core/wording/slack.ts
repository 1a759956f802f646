import type { EventType, LifecycleEvent } from '../notify/events.ts';
import { clip } from './text.ts';

/** Slack refuses a longer section. */
const MAX_SECTION = 3000;

const HEADLINES: Record<EventType, string> = {
  started: 'Started',
  'pull-request-opened': 'Pull request opened',
  'needs-you': 'Needs you',
  merged: 'Merged',
  stopped: 'Stopped',
  paused: 'Paused',
};

/** For an incoming webhook. Only Control's own words are markup: other people's go into a plain-text block. */
export function slackMessage({ type, data }: LifecycleEvent): object {
  const about =
    'issue' in data
      ? [link(data.url, data.issue), ...(data.pullRequest ? [link(data.pullRequest, 'pull request')] : [])]
      : [inert(data.scope)];
  const text = `*${HEADLINES[type]}*: ${about.join(' · ')}`;
  const details = inert('issue' in data ? `${data.title}\n${data.reason}` : data.reason);
  return {
    text,
    blocks: [
      { type: 'section', text: { type: 'mrkdwn', text, verbatim: true } },
      { type: 'section', text: { type: 'plain_text', text: clip(details, MAX_SECTION), emoji: false } },
    ],
    unfurl_links: false,
  };
}

function link(url: string, label: string): string {
  return url ? `<${escaped(url)}|${escaped(label)}>` : escaped(label);
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Also breaks what a chat client would find by itself: a mention, a scheme or a domain. */
function inert(text: string): string {
  return escaped(text).replace(/@|:(?=\/\/)|\.(?=\p{L})/gu, `$&\u2060`);
}
