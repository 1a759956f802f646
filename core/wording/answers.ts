// Control's replies to people. Each answer's reason is harmless Markdown.

import type { Answer, Message } from '../issue/conversation.ts';
import { plain, quoteMarkdown, withCommands } from './markdown.ts';
import { answersMarker, refusalMarker } from './markers.ts';
import { paragraphs } from './text.ts';

export type Answered = Message & { answer: Answer };

const IN_A_LIST: Record<Answer['outcome'], string> = {
  fixed: '✅ fixed',
  answered: '💬 answered',
  noted: '👍 noted',
  declined: '↩️ declined',
  handed: '🙋 left for a person',
};

function outcomeOf({ outcome, commit, isEdit }: Answer): string {
  const where = commit ? ` in ${commit}` : isEdit && outcome === 'fixed' ? ' in the title or the description' : '';
  return `${IN_A_LIST[outcome]}${where}`;
}

export function answersComment(answered: Answered[]): string {
  const reviewers = [...new Set(answered.map(({ by }) => by))].filter((login) => /^[\w-]+$/.test(login));
  const lines = answered.map(({ by, url, answer }) => {
    const { reason } = answer;
    const said = reason.includes('\n') ? `\n\n${quoteMarkdown(reason).replace(/^/gm, '  ')}` : ` ${reason}`;
    const what = url ? `[Feedback from ${plain(by)}](<${encodeURI(url)}>)` : `The message from ${plain(by)}`;
    return `- ${what}: ${outcomeOf(answer)}${reason && `.${said}`}`;
  });
  const greeting = [...reviewers.map((login) => `@${login}`), 'The agent has answered the review:'].join(' ');
  return `${answersMarker(answered[0])}\n${greeting}\n\n${lines.join('\n')}`;
}

export function threadReply(message: Answered): string {
  const { outcome, reason } = message.answer;
  const leads = {
    fixed: `${outcomeOf(message.answer).replace('fixed', 'Fixed')}.`,
    declined: 'The agent has changed nothing for this.',
    handed: '🙋 The agent leaves this for a person to decide.',
    answered: undefined,
    noted: undefined,
  };
  return `${answersMarker(message)}\n${paragraphs(leads[outcome], reason)}`;
}

export function refusalComment(id: string, reason: string): string {
  const [kind = '', number] = id.split('-');
  const anchor = { comment: 'issuecomment-', inline: 'discussion_r', review: 'pullrequestreview-' }[kind];
  return `${refusalMarker(id)}\n[That command](#${anchor}${number}) was not carried out. ${withCommands(reason)}`;
}
