import * as fc from 'fast-check';
import { decide } from '../../core/decide.ts';
import { markPublished, moveHead, takeReplayed, takeSynced } from '../../core/record/branch.ts';
import { markTold, untoldAnswers } from '../../core/record/feedback.ts';
import { observe } from '../../core/record/observe.ts';
import { endSession, openSession } from '../../core/record/sessions.ts';
import { recordChecks } from '../../core/record/verdicts.ts';
import { startNewBranch } from '../../core/record/withdrawal.ts';
import { BASE, check, HEAD, HOUR, mergeable, SMALL, VERIFIED } from './pull-fixture.ts';

/**
 * Plays GitHub, people and the activities around the real rules and record. GitHub here is as lax as an admin's token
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
  orders = [];
  decision;
  merged = false;
  /** The pull request that has a commit which was force-pushed off the base, and those that are open. */
  spoilt;
  open = new Set([2]);

  constructor() {
    delete this.facts.work.head.combined;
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
    const { record, snapshot, about, settings } = this.facts;
    this.facts.now += HOUR / 10;
    const { now } = this.facts;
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
      ...(!record.work.pull && { pull: undefined, about: undefined }),
    };
    observe(record, { snapshot: seen, orders: this.orders.splice(0), workflow: 'first', settings, now });
    this.decision = decide(seen, record, settings, now);
  }

  /** Carries out the last decision, however old, with the preconditions that each activity checks. */
  perform(succeeds) {
    const { record, work, settings, now } = this.facts;
    const step = this.decision?.step;
    this.decision = undefined;
    const checks = [{ ...VERIFIED[0], passed: succeeds }];
    if (step?.name === 'session') {
      const seen = work.messages.map(({ id }) => id);
      for (const id of seen) this.delivered.add(id);
      work.unpublished = true;
      const end = succeeds
        ? { kind: 'changed', candidate: { sha: this.sha(), parents: [work.head?.sha ?? this.base], result: 1 } }
        : { kind: 'unchanged', result: 1 };
      endSession(record, work, end, { seen, words: { claims: [], summary: 'Said.' }, settings, now });
    } else if (step?.name === 'verify') {
      if (succeeds) this.verified.add(step.sha);
      recordChecks(
        record,
        work,
        { sha: step.sha, checks, output: '', policyFrom: this.base, measure: SMALL },
        settings.budget,
      );
    } else if (['replay', 'warn', 'close'].includes(step?.aim)) {
      this.leaveBranch(step.aim, succeeds);
    } else if (step?.name === 'publish' && work.head && ![work.head.sha, step.sha].includes(this.branch)) {
      work.overtaken = true;
    } else if (step?.name === 'publish') {
      expect(this.verified).toContain(step.sha);
      this.branch = this.shownHead = step.sha;
      moveHead(work, step.sha, now);
      markPublished(work, work.verdict);
      if (!work.pull) this.openPull();
    } else if (step?.name === 'sync' && (this.branch !== work.head.sha || step.aim)) {
      const commit =
        work.unpublished || this.branch === work.head.sha
          ? { sha: this.sha(), conflicts: succeeds ? [] : ['file'] }
          : undefined;
      takeSynced(record, work, { head: this.branch, commit, note: `note-${this.sha()}` }, now);
    } else if (step?.name === 'triage') {
      work.ciRepairs += 1;
      openSession(record, work, 'ci');
    } else if (step?.name === 'answer') {
      markTold(
        work,
        untoldAnswers(work).map(({ id }) => id),
        now,
      );
    } else if (step?.name === 'merge') this.merge(step.sha, succeeds);
  }

  leaveBranch(aim, isClean) {
    const { record, work } = this.facts;
    if (aim === 'warn') work.withdrawn.told = true;
    if (aim === 'close') work.replaces.closed = this.open.delete(work.replaces.number);
    if (aim !== 'replay') return;
    startNewBranch(record, work, undefined);
    const commit = { sha: this.sha(), conflicts: isClean ? [] : ['file'] };
    takeReplayed(record, work, { head: this.base, commit, note: `note-${commit.sha}` });
  }

  openPull() {
    const { work, snapshot } = this.facts;
    expect([...this.open]).toEqual([]);
    snapshot.pull.number += 1;
    work.pull = { number: snapshot.pull.number, url: 'url', base: 'main', state: 'open' };
    this.open.add(work.pull.number);
    this.opinions.clear();
  }

  merge(sha, passesWithBase) {
    const { head } = this.facts.work;
    if (passesWithBase) this.combined.add(`${sha} ${this.base}`);
    Object.assign(head, passesWithBase ? { combined: { base: this.base } } : { failsWithBase: true });
    this.events.between?.();
    this.assess();
    const { step } = this.decision;
    // GitHub's one check: the call names the head.
    if (step.name !== 'merge' || step.aim !== 'proven' || step.sha !== this.branch) return;

    this.merged = true;
    expect(this.facts.work.pull.number).not.toBe(this.spoilt);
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
    comment: () => this.feedback.push({ id: `comment-${this.sha()}`, by: 'colleague' }),
    push: (lags) =>
      Object.assign(this, { branch: this.sha() }, lags ? {} : { shownHead: String(this.commits).padStart(40, '0') }),
    catchUp: () => Object.assign(this, { shownHead: this.branch }),
    moveBase: () => Object.assign(this, { base: this.sha() }),
    withdraw: () => Object.assign(this, { base: this.sha(), spoilt: this.facts.snapshot.pull.number }),
    check: (name, state) => this.report(this.branch, name, state),
    baseCheck: (state) => this.report(this.base, 'ci', state),
    unlabel: () => Object.assign(this, { labelled: false }),
    order: (name) => {
      this.orders.push({ id: this.sha(), name, by: 'an operator' });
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
  ...[one('check', fc.constantFrom('ci', 'lint'), states), one('order', fc.constantFrom('stop', 'retry', 'retry'))],
  one('withdraw'),
);
const event = fc.oneof(
  { weight: 1, arbitrary: one('unlabel') },
  { weight: 25, arbitrary: trouble },
  { weight: 5, arbitrary: one('order', fc.constant('retry')) },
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
