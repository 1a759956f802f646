// The rules of a base branch that no check or review meets. The status comment and `doctor` both name them from here.

import { type Settings, signerOf } from '../settings.ts';
import { listSome, oneLine } from '../wording/text.ts';
import type { BranchRules, MergePolicy, Restriction } from './facts.ts';

interface Lasting {
  /** As GitHub's settings call it. */
  title: string;
  why: string;
  remedy: string;
  /** A person cannot simply merge it either. */
  stopsPeople?: boolean;
}

const LASTING: Record<string, Lasting> = {
  required_signatures: {
    title: 'Require signed commits',
    why: "Control's commits are not signed, which stops even a squash",
    remedy: 'The operator can set commits.signing_key_file, or run Control as a GitHub App.',
    stopsPeople: true,
  },
  lock_branch: {
    title: 'Lock branch',
    why: 'the branch is read-only',
    remedy: 'An admin can unlock it.',
    stopsPeople: true,
  },
  update: {
    title: 'Restrict updates',
    why: 'only a bypass gets past it, and Control bypasses no rule',
    remedy: 'A person on its bypass list can merge, or an admin can lift the rule.',
  },
  push_list: {
    title: 'Restrict who can push to matching branches',
    why: "Control's account is not on the list",
    remedy: 'A person on the list can merge, or an admin can add Control to it.',
  },
};

/** Whether these are met depends on the pull request, and GitHub does not say. */
const UNCERTAIN: Record<string, string> = {
  verified_signatures: 'Require signed commits',
  required_deployments: 'Require deployments to succeed',
  workflows: 'Require workflows to pass',
  code_scanning: 'Require code scanning results',
  commit_message_pattern: 'Restrict commit messages',
  commit_author_email_pattern: "Restrict authors' addresses",
  committer_email_pattern: "Restrict committers' addresses",
};

/** Where Control's commits are signed, that rule may be met: it depends on the key, and on other people's commits. */
export function givenSigning(rules: BranchRules, settings: Pick<Settings, 'github' | 'commits'>): BranchRules {
  if (!signerOf(settings)) return rules;
  const restrictions = rules.restrictions?.map((each) =>
    each.type === 'required_signatures' ? { ...each, type: 'verified_signatures' } : each,
  );
  return { ...rules, restrictions };
}

/** One or two sentences for each rule that keeps every pull request of Control's from being merged in this way. */
export function neverMet(restrictions: Restriction[], merge: MergePolicy['merge']): string[] {
  return restrictions.flatMap(({ type, source }) => {
    const rule = LASTING[type];
    if (!rule || (merge === 'manual' && !rule.stopsPeople)) return [];
    return `Control can never meet "${rule.title}" (${source}): ${rule.why}. ${rule.remedy}`;
  });
}

/** The names of the other restrictions, or nothing if there are none. */
export function perhapsUnmet({ restrictions = [] }: BranchRules): string {
  const names = restrictions.flatMap(({ type, source, detail }) => {
    const title = [UNCERTAIN[type] ?? type, detail].filter(Boolean).join(': ');
    return LASTING[type] ? [] : `"${oneLine(title, 120)}" (${source})`;
  });
  return listSome(names, 4);
}
