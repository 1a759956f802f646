import { decide } from '../../core/decide.ts';
import { BASE, HEAD, mergeable, OTHER } from './pull-fixture.ts';

let facts;

beforeEach(() => {
  facts = mergeable();
  facts.about.lineage.withdrawn = OTHER;
});

function next(...names) {
  facts.assess(names.map((name) => ({ name })));
  facts.apply('withdrawal-posted');
  return decide(facts.snapshot, facts.record, facts.settings, facts.now);
}

function moveToNewBranch(commit = { sha: OTHER, conflicts: [], unmarked: [] }) {
  next();
  next('retry');
  const synced = { head: BASE, commit: commit || undefined, note: 'note' };
  expect(facts.sync('moved-to-new-branch', HEAD, { synced }, true)).toBe(true);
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
  facts.apply('replaced-pull-closed', { number: 2 });
  expect(next().step).toEqual({ name: 'verify', sha: OTHER });
  expect(facts.work.delivery).toEqual({ state: 'none' });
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
  facts.apply('replaced-pull-closed', { number: 2 });
  expect(next()).toMatchObject({ phase: 'needs-you', reason: expect.stringContaining('Nothing is left') });
});

test('a commit that had not passed is judged again once the withdrawn one is back on the base', () => {
  facts.work.change = { state: 'verifying', candidate: { sha: OTHER, parents: [HEAD] } };
  facts.work.edits.unpublished = true;
  facts.apply('change-rejected', { sha: OTHER, kind: 'protected', reason: 'it is protected.', allowedPaths: 0 });
  expect(next().reason).toContain('must not be merged');
  delete facts.about.lineage.withdrawn;
  expect(next().step).toEqual({ name: 'verify', sha: OTHER });
  expect(facts.work.change.state).toBe('verifying');
});

test("a run whose files have expired still knows the base's history", () => {
  next('stop');
  expect(facts.apply('files-expired')).toBe(true);
  expect(facts.record.work.baseHistory).toEqual(facts.about.lineage.history);
});
