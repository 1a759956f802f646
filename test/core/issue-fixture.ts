import { controlSchema } from '../../config/control-schema.ts';
import { apply } from '../../core/apply.ts';
import { decide } from '../../core/decide.ts';
import { basisOf } from '../../core/issue/intake.ts';
import { participantIn } from '../../core/issue/participants.ts';
import { newRecord, newWork } from '../../core/issue/record.ts';
import { COORDINATOR } from '../../core/issue/role.ts';

export const HOUR = 3_600_000;
export const ISSUE = { repoId: 1, repo: 'acme/shop', number: 1 };
export const LABELING = { eventId: 1, by: 'maintainer', at: '2026-01-01T00:00:00Z', trusted: true };
export const SETTINGS = controlSchema.parse({ repos: ['acme/shop'] });

export const labelled = () => ({
  ...{ repo: 'acme/shop', open: true, labels: ['agent'], comments: [] },
  labelings: [{ ...LABELING, label: 'agent' }],
});

export function activeRecord(work = {}) {
  return {
    ...newRecord(ISSUE),
    approvals: [{ ...LABELING, digest: 'digest' }],
    run: { state: 'active', approval: 1, agent: 'codex', workflow: 'first' },
    work: { ...newWork(1, 1), ...work },
  };
}

/** A record that changes through the real `apply`, and what GitHub shows of its Issue. */
export class Issue {
  settings = SETTINGS;
  now = HOUR;
  #commands = 0;

  constructor(record = activeRecord(), snapshot = labelled()) {
    this.record = record;
    this.snapshot = snapshot;
  }

  get work() {
    return this.record.work;
  }

  /** Returns whether the event applied. */
  apply(type, fields = {}) {
    const after = apply(this.record, { type, ...fields }, this.settings, this.now);
    if (!after.stale) this.record = after;
    return !after.stale;
  }

  /** Reads GitHub and carries out the commands, as `assess` does. */
  assess(commands = [], snapshot = this.snapshot) {
    const given = commands.map((command) => ({ id: `signal-${++this.#commands}`, by: 'operator', ...command }));
    this.apply('observed', { snapshot, commands: given, workflow: 'first', basis: basisOf(this.record) });
    return decide(snapshot, this.record, this.settings, this.now);
  }

  /** The id of a new attempt at the role's open session, unless the record does not want it to run. */
  startAttempt(role = COORDINATOR, session = participantIn(this.record, role).conversation.session.number) {
    const isStarted = this.apply('attempt-started', { role, session });
    return isStarted ? { role, session, round: this.work.round, number: this.record.lastAttempt } : undefined;
  }

  endSession(attempt, end) {
    const seen = this.work.messages.map(({ id }) => id);
    return this.apply('session-ended', { attempt, end, seen, claims: { summary: 'Said.', feedback: [] } });
  }

  sync(type, sha, fields, isReplay = false) {
    return this.apply(type, { sha, isReplay, lastAttempt: this.record.lastAttempt, ...fields });
  }
}
