// Format 1 kept the state as optional fields of `work`. Whatever is not named here is carried over as it is.

import { omit } from 'es-toolkit';
import { z } from 'zod';
import { newWork } from '../../core/issue/record.ts';
import { parseRole } from '../../core/issue/role.ts';
import { number, text } from './fields.ts';

const commit = z.looseObject({ sha: text }).optional();
const verdict = z.looseObject({ sha: text, passed: z.boolean() }).optional();
const fenced = z.looseObject({ fence: number }).optional();
const lane = z.looseObject({
  messages: z.array(z.unknown()),
  fence: number.optional(),
  checkpoint: fenced,
  footing: fenced,
});

const workV1 = lane.extend({
  candidate: commit,
  verdict,
  published: verdict,
  head: z.looseObject({}).optional(),
  pull: z.looseObject({ state: text }).optional(),
  challenge: lane.optional(),
  graph: z.looseObject({ nodes: z.array(lane) }).optional(),
});
type WorkV1 = z.output<typeof workV1>;

const recordV1 = z.looseObject({
  number,
  fence: number,
  approvals: z.array(z.looseObject({ eventId: number })),
  spend: z.array(z.looseObject({ node: text.optional() })),
  run: z.looseObject({ end: z.object({ kind: text, reason: text }).optional() }).optional(),
  work: workV1.optional(),
});

const FINISHED = ['refused', 'expired', 'pull-closed', 'merged'];

/** Undefined for what is not a record of format 1. The caller checks the result against today's schema. */
export function migrateRecord(stored: unknown): unknown {
  const { data } = recordV1.safeParse(stored);
  if (!data) return undefined;
  const { fence, orders, grant, approvals, spend, run, work, ...rest } = data;
  const { end, ...started } = run ?? {};
  const state = !run ? 'unapproved' : !end ? 'active' : FINISHED.includes(end.kind) ? 'finished' : 'stopped';
  return {
    ...{ outcomes: [], providerCalls: [], ...rest },
    ...{ format: 2, lastAttempt: fence, commandIds: orders, apiApproval: grant },
    approvals: approvals.map(({ grant: apiApproval, ...approval }) => ({ ...approval, apiApproval })),
    spend: spend.map(({ node, ...session }) => ({ ...session, role: parseRole(node) })),
    run: { state, ...started, cause: end?.kind === 'ordered' ? 'command' : end?.kind, reason: end?.reason },
    work: work ? migrateWork(work) : newWork(data.number, 1),
  };
}

function migrateWork(work: WorkV1): object {
  const { unpublished = false, merging, conflicts = [], unmarked = [], leftOut, graph, challenge } = work;
  const folded = [
    ...['candidate', 'verdict', 'publishing', 'overtaken', 'replayDue', 'hold', 'planning', 'planAsked'],
    ...['head', 'pull', 'published', 'withdrawn', 'approved', 'handed'],
    ...['unpublished', 'merging', 'conflicts', 'unmarked', 'leftOut'],
  ];
  return {
    ...omit(migrateConversation(work), folded),
    change: changeOf(work),
    delivery: deliveryOf(work),
    blocker: work.hold,
    edits: { unpublished, merging, conflicts, unmarked, leftOut },
    unreadGraph: work.planning,
    outcomePlanAsked: work.planAsked,
    graph: graph && { ...graph, nodes: graph.nodes.map(migrateConversation) },
    challenge: challenge && migrateConversation(challenge),
  };
}

function migrateConversation({ checkpoint, footing, ...rest }: z.output<typeof lane>): Record<string, unknown> {
  const renamed = ({ fence, ...others }: { fence?: number }): object => ({ ...others, attempt: fence });
  return {
    ...renamed(rest),
    checkpoint: checkpoint && renamed(checkpoint),
    startingCommit: footing && renamed(footing),
  };
}

function changeOf({ candidate, verdict: last, published, publishing, overtaken, replayDue }: WorkV1): object {
  if (!candidate) return { state: 'none' };
  const verdict = last?.sha === candidate.sha ? last : undefined;
  if (verdict?.passed && publishing === candidate.sha) return { state: 'publishing', candidate, verdict };
  if (verdict?.passed === false) return { state: 'failed-checks', candidate, verdict };
  if (overtaken || replayDue)
    return { state: 'syncing', cause: overtaken ? 'branch-moved' : 'base-moved', candidate, verdict };
  if (!verdict) return { state: 'verifying', candidate };
  return { state: published?.sha === candidate.sha ? 'published' : 'verified', candidate, verdict };
}

function deliveryOf({ head, pull, published, withdrawn, approved, handed }: WorkV1): object {
  const { combined, enqueuing, queued, ...known } = head ?? {};
  const mergeQueue = queued ? { state: 'queued', at: queued } : enqueuing ? { state: 'entering' } : undefined;
  const branch = { head: head && { ...known, mergeResult: combined, mergeQueue }, withdrawn, approved };
  if (!pull) return head ? { state: 'pushed', ...branch } : { state: 'none' };
  const { state, ...named } = pull;
  return { state, pull: named, verdict: published, leftForPerson: handed, ...branch };
}
