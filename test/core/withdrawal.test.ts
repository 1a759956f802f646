import { decide } from '../../core/decide.ts';
import { takeReplayed } from '../../core/record/branch.ts';
import { observe } from '../../core/record/observe.ts';
import { expire } from '../../core/record/retention.ts';
import { rejectCandidate } from '../../core/record/verdicts.ts';
import { startNewBranch } from '../../core/record/withdrawal.ts';
import { BASE, HEAD, mergeable, OTHER } from './pull-fixture.ts';

let facts;

beforeEach(() => {
  facts = mergeable();
  facts.about.lineage.withdrawn = OTHER;
});

function next(...names) {
  const { record, snapshot, settings, now, work } = facts;
  const orders = names.map((name, index) => ({ id: `${name}-${record.orders.length + index}`, name, by: 'operator' }));
  observe(record, { snapshot, orders, workflow: 'first', settings, now });
  if (work.withdrawn) work.withdrawn.told = true;
  return decide(snapshot, record, settings, now);
}

function moveToNewBranch(commit = { sha: OTHER, conflicts: [], unmarked: [] }) {
  startNewBranch(facts.record, facts.work, undefined);
  takeReplayed(facts.record, facts.work, { head: BASE, commit: commit || undefined, note: 'note' });
}

test('only a retry that comes after the news gives up the pull request', () => {
  expect(next('retry').phase).toBe('needs-you');
  expect(next('tell').phase).toBe('needs-you');
  expect(next('retry').step).toEqual({ name: 'sync', sha: HEAD, aim: 'replay' });
});

test('a reading from before the move neither brings the old pull request back nor ends the run', () => {
  moveToNewBranch();
  facts.pull.state = 'closed';
  expect(next().step).toMatchObject({ name: 'sync', aim: 'close' });
  facts.work.replaces.closed = true;
  expect(next().step).toEqual({ name: 'verify', sha: OTHER });
  expect(facts.work.pull).toBeUndefined();
});

test('the outcome plan and a finished challenge go along to the new branch', () => {
  facts.record.outcomes = [{ round: 1, plans: ['the plan'] }];
  facts.work.challenge = { findings: 0 };
  moveToNewBranch();
  expect(facts.work).toMatchObject({ round: 2, branch: 'control/issue-1-2', challenge: { findings: 0 } });
  expect(facts.record.outcomes).toEqual([{ round: 2, plans: ['the plan'] }]);
});

test('a change that the new base has already gets no pull request', () => {
  moveToNewBranch(false);
  facts.work.replaces.closed = true;
  expect(next()).toMatchObject({ phase: 'needs-you', reason: expect.stringContaining('Nothing is left') });
});

test('a commit that had not passed is judged again once the withdrawn one is back on the base', () => {
  Object.assign(facts.work, { candidate: { sha: OTHER, parents: [HEAD] }, unpublished: true });
  rejectCandidate(facts.work, OTHER, { kind: 'protected', reason: 'it changes a protected path.' });
  expect(next().reason).toContain('must not be merged');
  delete facts.about.lineage.withdrawn;
  expect(next().step).toEqual({ name: 'verify', sha: OTHER });
  expect(facts.work.verdict).toBeUndefined();
});

test("a run whose files have expired still knows the base's history", () => {
  next('stop');
  expire(facts.record);
  expect(facts.record.work.baseHistory).toEqual(facts.about.lineage.history);
});
