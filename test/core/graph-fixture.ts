import { shortDigest } from '../../adapters/digest.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { runnableNodes } from '../../core/graph/advance.ts';
import { statesOf } from '../../core/graph/state.ts';
import { validateGraph } from '../../core/graph/validate.ts';
import { Issue } from './issue-fixture.ts';

export const settingsWith = (budget = {}) =>
  controlSchema.parse({ repos: ['acme/shop'], budget: { sessions_per_issue: 1000, ...budget } });

export function validate(nodes, more = {}) {
  const around = { roles: {}, teams: {}, agents: settingsWith().agents, defaultAgent: 'codex', sessionsLeft: 40 };
  return validateGraph(Array.isArray(nodes) ? { nodes } : nodes, { ...around, ...more });
}

/** A graph in a record, with sessions that end as the test says. */
export class Simulation extends Issue {
  /** The id of each node that has had a session, in order. */
  ran = [];

  constructor(nodes, budget) {
    super();
    this.work.labels = this.snapshot.labels;
    this.settings = settingsWith(budget);
    this.plan(nodes);
  }

  plan(drafts, now = 0) {
    const nodes = validate(drafts).specs.map((spec) => ({ spec, digest: shortDigest(spec) }));
    this.work.unreadGraph = 'task';
    this.now = now;
    this.apply('graph-accepted', {
      task: 'task',
      plan: { by: 'person', reason: '', task: 'task', instructions: '', nodes },
    });
  }

  get graph() {
    return this.work.graph;
  }

  get open() {
    return runnableNodes(this.work);
  }

  get states() {
    return Object.fromEntries(statesOf(this.graph));
  }

  /** Comments `/control approve ID` at that time, and returns why it was refused. */
  approve(id, at) {
    const comment = { id: this.work.lastComment + 1, by: 'maintainer', trusted: true, body: `/control approve ${id}` };
    this.record.approvals[0].at = new Date(0).toISOString();
    this.assess([], { ...this.snapshot, comments: [{ ...comment, at: new Date(at).toISOString() }] });
    return this.work.note;
  }

  fanIn(end) {
    const session = this.graph.fanIn;
    expect(this.apply('fan-in-started', { session })).toBe(true);
    const facts = { kind: 'nodes-rejected', base: 'moved', stale: [], written: {} };
    this.apply('fan-in-ended', { session, attempt: this.record.lastAttempt, end: { ...facts, ...end } });
  }

  /** `version` stands for what the node made: the same version is the same result. */
  finish(id, { version = '', outcome = 'passed', kind = 'reported' } = {}) {
    const node = this.open.find(({ spec }) => spec.id === id);
    const attempt = this.startAttempt({ kind: 'node', id });
    this.apply('spent', { attempt, agent: 'codex', spent: { tokens: 1, ms: 1 } });
    const digest = `${id}${version}`;
    const result = { outcome, reason: 'Why', digest, change: node.spec.write[0] && { digest }, proposals: [] };
    const end = { kind, result, reason: 'Why', note: `note-${attempt.number}` };
    expect(this.apply('node-ended', { attempt, end, seen: node.messages.map((message) => message.id) })).toBe(true);
    this.ran.push(id);
  }

  /** Finishes sessions in the order that `picks` gives, until none is open. */
  runOut(picks = [], how = () => ({}), each = () => {}) {
    for (let turn = 0; this.open.length > 0; turn++) {
      each(this.open);
      const { id } = this.open[(picks[turn] ?? 0) % this.open.length].spec;
      this.finish(id, how(id));
    }
    return this.ran.splice(0);
  }
}
