import type { Work } from './record.ts';
import type { Blocker } from './state.ts';

export type Remedy =
  /** The commands of these names. */
  | 'retry'
  | 'tell'
  | 'allow'
  | 'approve'
  /** The trigger label, added again. */
  | 'label'
  /** A plain comment or a review. Where it is not listed, it may be talk between people, and spends nothing. */
  | 'reply'
  /** A person has pushed to the branch. */
  | 'new-head'
  | 'green-ci'
  /** A person has rebased the branch, or put the withdrawn commit back on the base. */
  | 'history-mended';

const GO_ON: Remedy[] = ['retry', 'tell', 'label'];

const CLEARED_BY: Record<Blocker['kind'], Remedy[]> = {
  question: [...GO_ON, 'reply'],
  blocked: [...GO_ON, 'reply'],
  'no-change': [...GO_ON, 'reply'],
  ci: [...GO_ON, 'reply', 'new-head', 'green-ci'],
  unverified: [...GO_ON, 'new-head'],
  protected: [...GO_ON, 'allow'],
  outsider: [...GO_ON, 'approve'],
  budget: GO_ON,
  failing: GO_ON,
  setup: GO_ON,
  policy: GO_ON,
  graph: GO_ON,
  provider: GO_ON,
  unsupported: GO_ON,
  rejected: GO_ON,
  refused: GO_ON,
  damaged: GO_ON,
  // Only a retry gives up the pull request, and until then no session is worth its cost.
  withdrawn: ['retry', 'history-mended'],
};

export function clears(remedy: Remedy, { kind }: Blocker): boolean {
  return CLEARED_BY[kind].includes(remedy);
}

/** Removes and returns the blocker, if this remedy clears it. Otherwise only a newer blocker takes its place. */
export function unblock(work: Work, remedy: Remedy): Blocker | undefined {
  const { blocker } = work;
  if (!blocker || !clears(remedy, blocker)) return undefined;
  delete work.blocker;
  return blocker;
}
