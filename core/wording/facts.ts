import { viewGraph } from '../graph/view.ts';
import { approvalOf, type IssueRecord, isActive } from '../issue/record.ts';
import type { Verdict } from '../issue/state.ts';
import type { Fact } from '../journal.ts';
import { short } from '../names.ts';
import { tally } from '../pull/checks.ts';
import type { PullFacts } from '../pull/facts.ts';
import { named } from '../pull/review.ts';
import type { Gone, PullState, Snapshot } from '../snapshot.ts';
import { listSome, oneLine, plural } from './text.ts';

type Facts = Record<string, string | false | undefined>;

/** What a decision rests on, for `explain`. */
export function factsBehind(snapshot: Snapshot | Gone, record: IssueRecord): Fact[] {
  return listed({ ...ofRecord(record), ...('gone' in snapshot ? { Issue: snapshot.gone } : ofSnapshot(snapshot)) });
}

/** With what the record says now, and what GitHub said last. */
export function updatedFacts(last: Fact[], record: IssueRecord): Fact[] {
  const own = ofRecord(record);
  return [...listed(own), ...last.filter(({ name }) => !Object.hasOwn(own, name))];
}

function listed(facts: Facts): Fact[] {
  return Object.entries(facts).flatMap(([name, value]) => (value ? [{ name, value: oneLine(value, 600) }] : []));
}

function ofRecord(record: IssueRecord): Facts {
  const { approvals, run, work } = record;
  const approval = approvalOf(record) ?? approvals.at(-1);
  const { name, reason } = work.mode ?? { name: 'LINEAR', reason: 'One agent is the default.' };
  const nodes = work.graph ? viewGraph(work.graph) : [];
  const unseen = work.messages.filter(({ seen }) => !seen).length;
  const verdict = work.change.verdict ?? work.delivery.verdict;
  return {
    Approval: approval && `${approval.refused ? 'refused, from' : 'by'} ${approval.by} at ${approval.at}`,
    Mode: `${name}: ${reason}`,
    Nodes: nodes.map(({ id, state }) => `${id} ${state}`).join(', '),
    Profile: run.profile,
    Route: work.route && `${work.route.name}. ${work.route.reasons.join(' ')}`,
    Run: run.reason && `ended: ${run.reason}`,
    Session: work.session && `number ${work.session.number}, for: ${work.session.cause}`,
    Messages: unseen > 0 && `${unseen} that no finished session has had`,
    Blocker: isActive(record) && work.blocker && `${work.blocker.kind}: ${work.blocker.reason}`,
    Candidate: work.change.candidate && short(work.change.candidate.sha),
    Verification: verdict && `${short(verdict.sha)}: ${verdictInWords(verdict)}`,
  };
}

function verdictInWords({ checks, rejection }: Verdict): string {
  return rejection ?? (checks.map(({ command, outcome }) => `${command} ${outcome}`).join('; ') || 'nothing to run');
}

function ofSnapshot({ open, labels, dependencies, pull, about }: Snapshot): Facts {
  return {
    Issue: `${open ? 'open' : 'closed'}, labelled ${listSome(labels, 10) || 'with nothing'}`,
    'Blocked by': dependencies?.waitingFor.join(', '),
    'Pull request': pull && pullInWords(pull),
    ...(about && ofPull(about)),
  };
}

function pullInWords({ number, state, headSha, base, mergeState }: PullState): string {
  const merging = state === 'open' ? `; GitHub calls it ${mergeState}` : '';
  return `number ${number}, ${state}, ${short(headSha)} into ${base}${merging}`;
}

function ofPull({ head, rules, policy, opinions }: PullFacts): Facts {
  const reviews = opinions.map(
    ({ by, approves, sha }) => `${by} ${approves ? 'approved' : 'asked for changes to'} ${short(sha ?? 'unknown')}`,
  );
  const required = rules.approvals > 0 ? `; the rules want ${plural(rules.approvals, 'approval')}` : '';
  const Reviews = `${listSome(reviews, 10) || 'none'}${required}`;
  if ('problems' in policy) return { Reviews, Policy: policy.problems.join('; ') };
  if ('unreadable' in head) return { Reviews, Checks: head.unreadable };
  const { counted, failed, cancelled, running, missing } = tally(head.checks, rules.checks, policy);
  const groups = { passed: counted.filter(({ state }) => state === 'passed'), failed, cancelled, running, missing };
  const checks = Object.entries(groups).flatMap(([state, some]) => (some.length > 0 ? `${state}: ${named(some)}` : []));
  return { Checks: checks.join('; ') || 'none', Reviews, Policy: `merge: ${policy.merge}` };
}
