import { shortDigest } from '../../activities/digest.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { advanceGraph, runnableNodes } from '../../core/graph/advance.ts';
import { endNodeSession } from '../../core/graph/ends.ts';
import { adoptPlan } from '../../core/graph/plan.ts';
import { statesOf } from '../../core/graph/state.ts';
import { validateGraph } from '../../core/graph/validate.ts';
import { newRecord } from '../../core/record/record.ts';
import { recordUsage } from '../../core/record/spend.ts';
import { newWork } from '../../core/record/work.ts';

export const settingsWith = (budget = {}) =>
  controlSchema.parse({ repos: ['acme/shop'], budget: { sessions_per_issue: 1000, ...budget } });

export function validate(nodes, more = {}) {
  const around = { roles: {}, teams: {}, agents: settingsWith().agents, defaultAgent: 'codex', sessionsLeft: 40 };
  return validateGraph(Array.isArray(nodes) ? { nodes } : nodes, { ...around, ...more });
}

/** A graph in a record, with sessions that end as the test says. */
export class Simulation {
  /** The id of each node that has had a session, in order. */
  ran = [];

  constructor(nodes, budget) {
    this.settings = settingsWith(budget);
    this.work = newWork(1, 1);
    const run = { approval: 1, agent: 'codex', workflow: 'w' };
    this.record = { ...newRecord({ repoId: 1, repo: 'acme/shop', number: 1 }), run, work: this.work };
    this.plan(nodes);
  }

  plan(drafts, now = 0) {
    const nodes = validate(drafts).specs.map((spec) => ({ spec, digest: shortDigest(spec) }));
    adoptPlan(this.work, { by: 'person', reason: '', task: 'task', instructions: '', nodes }, now);
    this.advance();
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

  advance() {
    advanceGraph(this.record, this.work, this.settings.budget);
  }

  /** `version` stands for what the node made: the same version is the same result. */
  finish(id, { version = '', outcome = 'passed', kind = 'reported' } = {}) {
    const node = this.open.find(({ spec }) => spec.id === id);
    node.fence = ++this.record.fence;
    recordUsage(this.record, { session: node.session.number, agent: 'codex', fence: node.fence, tokens: 1, ms: 1 });
    const digest = `${id}${version}`;
    const result = { outcome, reason: 'Why', digest, change: node.spec.write[0] && { digest }, proposals: [] };
    const context = { seen: node.messages.map((message) => message.id), settings: this.settings, now: 0 };
    endNodeSession(this.record, this.work, node, { kind, result, reason: 'Why', note: `note-${node.fence}` }, context);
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
