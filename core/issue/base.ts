// The label `base:NAME`, which chooses the branch that a change is for.

import { sameName } from '../names.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { BaseChoice } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { listSome, oneLine } from '../wording/text.ts';
import { hasStarted } from './participants.ts';
import { type IssueRecord, newWork, type Work } from './record.ts';

const PREFIX = 'base:';

export function basesNamedBy(labels: string[]): string[] {
  return labels
    .filter((label) => sameName(label.slice(0, PREFIX.length), PREFIX))
    .map((label) => label.slice(PREFIX.length).trim());
}

export interface BaseChoices {
  defaultBranch: string;
  /** The branches that exist and that `base_branches` allows. */
  allowed: string[];
  patterns: string[];
}

export function chooseBase(named: string[], { defaultBranch, allowed, patterns }: BaseChoices): BaseChoice {
  const [name = defaultBranch, other] = named;
  if (other !== undefined) return { refused: `It has more than one base label: ${listSome(named, 5)}. Keep one.` };
  if (name === defaultBranch) return { name: undefined };
  if (allowed.includes(name)) return { name };
  const rule = patterns.length > 0 ? `allows ${listSome(patterns, 10)}` : 'allows no other';
  return {
    refused: `The label ${PREFIX}${oneLine(name, 60)} names no branch that Control may use. The choices are: ${listSome([defaultBranch, ...allowed], 20)}. Beside the default branch, base_branches in .github/control.yaml ${rule}.`,
  };
}

/** Why a new label cannot move the work to this base. */
export function whyBaseIsFixed({ delivery }: Work, name: string | undefined): string | undefined {
  if (delivery.state !== 'open' || name === undefined || name === delivery.pull.base) return undefined;
  return `Pull request ${delivery.pull.number} is open against ${delivery.pull.base}, not ${name}. Change its base on GitHub, close it, or remove the base label.`;
}

/** What was written on one base cannot be trusted on another, so the work starts again, with people's messages. */
export function moveToBase(record: IssueRecord, name: string | undefined): void {
  const { work } = record;
  if (work.delivery.pull || work.base === name) return;
  if (hasStarted(record)) {
    const messages = work.messages
      .filter(({ kind }) => kind === 'comment')
      .map((message) => ({ ...message, seen: false }));
    const { lastComment, allowedPaths, after = new Date(0).toISOString() } = work;
    record.work = { ...newWork(record.number, work.round + 1), messages, lastComment, allowedPaths, after };
  }
  record.work.base = name;
}

/** A base label counts with the trigger label. One that came or went later must not be passed over in silence. */
export function requireChosenBase({ snapshot, record: { work } }: Facts): Decision | undefined {
  const { vouchedLabels, defaultBranch } = snapshot;
  if (!vouchedLabels || work.delivery.state !== 'none' || work.replaces || work.change.state === 'publishing')
    return undefined;
  const named = basesNamedBy(vouchedLabels);
  const base = work.base ?? defaultBranch;
  if (named.length === 0 ? work.base === undefined : named.every((name) => name === base)) return undefined;
  return needsYou(
    'label',
    `The base label has changed since the work began on ${base}. Someone with write access can undo that, or remove the label that starts Control and add it again, which starts the work afresh.`,
  );
}
