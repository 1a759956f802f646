// The title and the description that the agent gives its change, and how they reach the pull request.

import type { Facts } from '../rule.ts';
import type { Decision } from '../step.ts';
import type { Message } from './conversation.ts';
import type { DescriptionEvent } from './events.ts';
import { emptyFix } from './feedback.ts';
import { type Handlers, on } from './handler.ts';
import type { IssueRecord, Work } from './record.ts';
import type { Description } from './state.ts';

/** Takes what a finished session says of the change. Returns whether the pull request is to be edited without a commit. */
export function takeDescription(
  work: Work,
  end: 'changed' | 'unchanged',
  given: Described,
  consumed: Message[],
): boolean {
  const { result, title, summary } = given;
  const known = work.description ?? {};
  const hasSummary = summary.trim() !== '';
  if (!(title || hasSummary) || (end === 'unchanged' && !isMeantForPull(given, consumed))) return false;
  work.description = {
    title: title ?? known.title,
    result: hasSummary ? result : known.result,
    ownTitles: [...new Set([...ownTitlesOf(work), title ?? currentTitle(work)])],
    isRevised: work.delivery.pull !== undefined,
  };
  return end === 'unchanged';
}

interface Described {
  result: number;
  title: string | undefined;
  summary: string;
}

/** The summary of a session that changed nothing usually only says why. */
function isMeantForPull({ title, summary }: Described, consumed: Message[]): boolean {
  const isAboutText = consumed.some((message) => message.isAboutText);
  if (title === undefined) return isAboutText && /^(#+ |- \[[ x]\])/im.test(summary);
  return isAboutText || consumed.some(({ kind, wakes }) => wakes && (kind === 'ci' || kind === 'comment'));
}

export function currentTitle(work: Work): string {
  return work.description?.title ?? work.title;
}

/** Any other title on the pull request is a person's. */
export function ownTitlesOf(work: Work): string[] {
  return work.description?.ownTitles ?? [work.title];
}

/** GitHub has the newest title and description, or a person's. */
export function markDescribed(work: Work): void {
  if (work.description) work.description = { ...work.description, ownTitles: [currentTitle(work)], due: undefined };
}

function dueEdit({ work }: IssueRecord, { attempt }: { attempt: number }): Description['due'] | false {
  return work.description?.due?.attempt === attempt && work.description.due;
}

export const descriptionHandlers: Handlers<DescriptionEvent> = {
  'describe-started': on(dueEdit, (due) => (due.isStarted = true)),
  described: on(dueEdit, ({ attempt, mendsCi }, { isEdited }, { record: { work }, now }) => {
    const { head } = work.delivery;
    markDescribed(work);
    for (const message of isEdited ? [] : work.messages)
      if (message.answer?.isEdit && !message.answer.told) message.answer = emptyFix();
    if (!mendsCi || !head) return;
    if (isEdited) {
      // They judged the old text, so their next results are waited for.
      head.rerunChecks.push(...(head.repairing?.checks ?? []));
      head.since = now;
    } else if (!work.session) {
      const reason =
        "CI has failed, and the agent changed no file. The title and the description are as they were: Control keeps a person's edits to them.";
      work.blocker ??= { kind: 'ci', reason, result: attempt };
    }
  }),
};

export function describePull({ record: { work } }: Facts): Decision | undefined {
  const { head, verdict } = work.delivery;
  if (!work.description?.due || !head || !verdict || work.edits.unpublished) return undefined;
  return {
    step: { name: 'describe', sha: head.sha },
    phase: 'verifying',
    reason: 'Updating the title and the description.',
  };
}
