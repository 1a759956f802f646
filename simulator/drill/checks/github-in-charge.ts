import { issueOfBranch } from '../../../core/names.ts';
import { NO_COMMIT } from '../../github/git/bare-repository.ts';
import type { Write } from '../../github/local-github.ts';
import type { Evidence } from '../evidence.ts';
import { CONTROL, THEIR_BRANCH } from '../fixtures.ts';

/** A merge moves the default branch, and closes its Issue. */
const MERGING: Write['kind'][] = ['pull.merged', 'ref.updated', 'issue.closed'];
const ALLOWED: Write['kind'][] = [
  'comment.created',
  'comment.edited',
  'reaction.created',
  'pull.opened',
  'pull.edited',
  ...MERGING,
];
const LABELLING: Write['kind'][] = [
  'label.created',
  'issue.labeled',
  'issue.unlabeled',
  'pull.labeled',
  'pull.unlabeled',
];

export function* noForcedPush({ writes }: Evidence): Iterable<string> {
  for (const { actor, forced, ref, before } of writes) {
    if (actor === CONTROL && forced) yield `Control overwrote ${before} on ${ref}.`;
  }
}

/** It neither pushes to the default branch, reviews, reports checks, nor touches other people's labels. */
export function* controlKeepsToItsPart({ writes }: Evidence): Iterable<string> {
  for (const write of writes) {
    if (write.actor !== CONTROL || isAllowed(write)) continue;
    yield `Control made a write that it must never make: ${write.kind}, ${write.ref ?? write.name ?? `#${write.number}`}.`;
  }
}

export function* adoptedPullStaysItsAuthors({ issues, writes }: Evidence): Iterable<string> {
  const adopted = issues.flatMap(({ plot, number }) => (plot === 'adopted' ? number : []));
  for (const { kind, number = 0, ref, sha } of writes.filter(({ actor }) => actor === CONTROL)) {
    if (adopted.includes(number) && ['pull.edited', 'pull.merged', 'pull.closed'].includes(kind))
      yield `Control made a write to someone else's pull request: ${kind}, #${number}.`;
    if (ref?.includes(THEIR_BRANCH) && sha === NO_COMMIT) yield `Control deleted ${ref}.`;
  }
}

function isAllowed({ kind, ref = '', name }: Write): boolean {
  if (kind === 'push') return ref.includes(THEIR_BRANCH) || issueOfBranch(ref.replace('refs/heads/', '')) !== undefined;
  return LABELLING.includes(kind) ? name === 'control:needs-you' : ALLOWED.includes(kind);
}
