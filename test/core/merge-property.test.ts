import * as fc from 'fast-check';
import { recordSchema } from '../../adapters/store/record-schema.ts';
import { untoldAnswers } from '../../core/issue/feedback.ts';
import { COORDINATOR } from '../../core/issue/role.ts';
import { HOUR } from './issue-fixture.ts';
import { BASE, check, HEAD, mergeable, SMALL, VERIFIED } from './pull-fixture.ts';

/**
 * Plays GitHub, people and the activities around the real `apply` and `decide`. GitHub here is as lax as an admin's token
 * finds it: it calls everything mergeable and approved, so only Control's own rules stand in the way.
 */
class Simulation {
  facts = mergeable();
  branch = HEAD;
  shownHead = HEAD;
  base = BASE;
  commits = 0;
  /** What is true, kept apart from the record. */
  verified = new Set([HEAD]);
  combined = new Set();
  ci = new Map();
  opinions = new Map();
  feedback = [];
  delivered = new Set();
  labelled = true;
  stopped = false;
  commands = [];
  decision;
  merged = false;
  /** The pull request that has a commit which was force-pushed off the base, and those that are open. */
  spoilt;
  open = new Set([2]);

  constructor() {
    delete this.facts.work.delivery.head.mergeResult;
  }

  sha() {
    return String(++this.commits).padStart(40, '0');
  }

  report(sha, name, state) {
    this.ci.set(sha, { ...this.ci.get(sha), [name]: state });
  }

  checksOf(sha) {
    return { checks: Object.entries(this.ci.get(sha) ?? {}).map(([name, state]) => check(name, state)) };
  }

  assess() {
    const { record, snapshot, about } = this.facts;
    this.facts.now += HOUR / 10;
    snapshot.pull.headSha = about.gate.headSha = this.shownHead;
    const [head, base] = [this.checksOf(this.shownHead), this.checksOf(this.base)];
    Object.assign(about, {
      baseSha: this.base,
      head,
      base,
      opinions: [...this.opinions.values()],
      feedback: this.feedback,
    });
    about.lineage.withdrawn = this.spoilt === snapshot.pull.number ? BASE : undefined;
    const seen = {
      ...snapshot,
      ...(!this.labelled && { labelings: [] }),
      ...(!record.work.delivery.pull && { pull: undefined, about: undefined }),
    };
    this.decision = this.facts.assess(this.commands.splice(0), seen);
  }

  /** Carries out the last decision, however old. Only `apply` says whether it still holds. */
  perform(succeeds) {
    const { facts } = this;
    const { name, aim, sha, session } = this.decision?.step ?? {};
    this.decision = undefined;
    if (name === 'session') this.runSession(session, succeeds);
    else if (name === 'verify') {
      if (succeeds) this.verified.add(sha);
      const found = { checks: [{ ...VERIFIED[0], passed: succeeds }], policyFrom: this.base, measure: SMALL };
      facts.apply(succeeds ? 'checks-passed' : 'checks-failed', { sha, found, output: '' });
    } else if (name === 'publish') this.publish(sha);
    else if (name === 'sync') this.sync(sha, aim, succeeds);
    else if (name === 'triage')
      facts.apply('ci-repair-started', { sha, message: `ci-${this.sha()}`, lastSession: facts.record.lastSession });
    else if (name === 'answer') facts.apply('answers-posted', { ids: untoldAnswers(facts.work).map(({ id }) => id) });
    else if (name === 'merge') this.merge(sha, succeeds);
  }

  runSession(session, changes) {
    const { facts } = this;
    const attempt = facts.startAttempt(COORDINATOR, session);
    if (!attempt) return;
    facts.apply('workspace-ready', { attempt, host: 'here' });
    for (const { id } of facts.work.messages) this.delivered.add(id);
    const candidate = { sha: this.sha(), parents: [facts.work.delivery.head?.sha ?? this.base], result: 1 };
    facts.endSession(attempt, changes ? { kind: 'changed', candidate } : { kind: 'unchanged', result: 1 });
  }

  publish(sha) {
    const { facts } = this;
    const { head, pull } = facts.work.delivery;
    if (!facts.apply('publish-started', { sha })) return;
    if (head && ![head.sha, sha].includes(this.branch)) {
      facts.apply('publish-needs-sync', { sha, cause: 'branch-moved' });
      return;
    }
    expect(this.verified).toContain(sha);
    this.branch = this.shownHead = sha;
    facts.apply('pushed', { sha });
    if (!pull) {
      expect([...this.open]).toEqual([]);
      this.open.add(++facts.pull.number);
      this.opinions.clear();
    }
    facts.apply('published', { sha, pull: { number: facts.pull.number, url: 'url', base: 'main' } });
  }

  sync(sha, aim, isClean) {
    const { facts } = this;
    const { edits, replaces } = facts.work;
    const commit = { sha: this.sha(), bundle: 'bundle', conflicts: isClean ? [] : ['file'], unmarked: [] };
    const note = `note-${commit.sha}`;
    if (aim === 'warn') facts.apply('withdrawal-posted');
    else if (aim === 'close') facts.apply('replaced-pull-closed', this.open.delete(replaces.number) && replaces);
    else if (aim === 'replay')
      facts.sync('moved-to-new-branch', sha, { synced: { head: this.base, commit, note } }, true);
    else if (this.branch === sha && !aim) facts.sync('branch-unchanged', sha);
    else {
      const hasCommit = edits.unpublished || this.branch === sha;
      facts.sync('synced', sha, { synced: { head: this.branch, commit: hasCommit ? commit : undefined, note } });
    }
  }

  merge(sha, passesWithBase) {
    if (passesWithBase) this.combined.add(`${sha} ${this.base}`);
    const result = { base: this.base, tree: 'tree', checks: VERIFIED };
    this.facts.apply(passesWithBase ? 'merge-result-passed' : 'merge-result-failed', { sha, result });
    this.events.between?.();
    this.assess();
    const { step } = this.decision;
    // GitHub's one check: the call names the head.
    if (step.name !== 'merge' || step.aim !== 'proven' || step.sha !== this.branch) return;

    this.merged = true;
    expect(this.facts.work.delivery.pull.number).not.toBe(this.spoilt);
    const opinions = [...this.opinions.values()];
    expect(this.verified).toContain(this.branch);
    expect(this.combined).toContain(`${this.branch} ${this.base}`);
    expect(this.ci.get(this.branch)).toMatchObject({ ci: 'passed' });
    expect(new Set(Object.values(this.ci.get(this.branch)))).toEqual(new Set(['passed']));
    expect(Object.values(this.ci.get(this.base) ?? {})).not.toContain('failed');
    expect(opinions.some((opinion) => opinion.approves && opinion.sha === this.branch)).toBe(true);
    expect(opinions.every(({ approves }) => approves)).toBe(true);
    expect(this.feedback.filter(({ id }) => !this.delivered.has(id))).toEqual([]);
    expect([this.labelled, this.stopped]).toEqual([true, false]);
  }

  events = {
    approve: (by) => this.opinions.set(by, { by, approves: true, sha: this.branch, at: '2027-01-01' }),
    object: (by) => this.opinions.set(by, { by, approves: false, sha: this.branch, at: '2027-01-01' }),
    comment: () => this.feedback.push({ id: `comment-${this.sha()}`, body: 'Rename it', by: 'colleague' }),
    push: (lags) =>
      Object.assign(this, { branch: this.sha() }, lags ? {} : { shownHead: String(this.commits).padStart(40, '0') }),
    catchUp: () => Object.assign(this, { shownHead: this.branch }),
    moveBase: () => Object.assign(this, { base: this.sha() }),
    withdraw: () => Object.assign(this, { base: this.sha(), spoilt: this.facts.snapshot.pull.number }),
    check: (name, state) => this.report(this.branch, name, state),
    baseCheck: (state) => this.report(this.base, 'ci', state),
    unlabel: () => Object.assign(this, { labelled: false }),
    command: (name) => {
      this.commands.push({ name });
      this.stopped = name === 'stop';
    },
    assess: () => this.assess(),
    perform: (succeeds) => this.perform(succeeds),
    turn: (succeeds, between) => {
      this.assess();
      this.events.between = between && (() => this.events[between[0]](...between.slice(1)));
      this.perform(succeeds);
    },
  };
}

const one = (name, ...inputs) => fc.tuple(fc.constant(name), ...inputs);
const people = fc.constantFrom('colleague', 'maintainer');
const states = fc.constantFrom('passed', 'failed', 'running', 'cancelled');
const mostly = fc.constantFrom(true, true, true, false);
const trouble = fc.oneof(
  ...[one('object', people), one('comment'), one('push', fc.boolean()), one('moveBase'), one('baseCheck', states)],
  ...[one('check', fc.constantFrom('ci', 'lint'), states), one('command', fc.constantFrom('stop', 'retry', 'retry'))],
  one('withdraw'),
);
const event = fc.oneof(
  { weight: 1, arbitrary: one('unlabel') },
  { weight: 25, arbitrary: trouble },
  { weight: 5, arbitrary: one('command', fc.constant('retry')) },
  {
    weight: 30,
    arbitrary: fc.oneof(one('approve', people), one('check', fc.constant('ci'), fc.constant('passed')), one('catchUp')),
  },
  { weight: 10, arbitrary: fc.oneof(one('assess'), one('perform', mostly)) },
  { weight: 40, arbitrary: one('turn', mostly, fc.option(trouble, { nil: undefined, freq: 2 })) },
);

test('no sequence of events merges a head that is unverified, unaccepted or has a withdrawn commit', async () => {
  const merges = { first: 0, later: 0, replaced: 0 };
  const holds = (events) => {
    const simulation = new Simulation();
    for (const [name, ...inputs] of events) if (!simulation.merged) simulation.events[name](...inputs);
    expect(recordSchema.safeParse(simulation.facts.record).error).toBeUndefined();
    if (simulation.merged) merges[simulation.branch === HEAD ? 'first' : 'later'] += 1;
    if (simulation.merged && simulation.spoilt) merges.replaced += 1;
  };
  await fc.assert(fc.property(fc.array(event, { minLength: 20, maxLength: 120, size: 'max' }), holds), {
    seed: 4,
    numRuns: 2000,
  });
  // A property about merges says nothing unless there were many.
  expect(Math.min(merges.first, merges.later)).toBeGreaterThan(100);
  expect(merges.replaced).toBeGreaterThan(10);
});
