import { z } from 'zod';
import type { Deferred, Intent } from '../core/contract/outcome.ts';
import type { Report } from '../core/graph/report.ts';
import { type GraphDraft, MAX_NODES, type NodeDraft } from '../core/graph/spec.ts';
import { ANSWER_OUTCOMES } from '../core/issue/conversation.ts';
import type { Claims } from '../core/issue/events.ts';
import { EFFORTS } from '../core/model.ts';
import type { Finding } from '../core/providers/inventory.ts';
import { clip, oneLine } from '../core/wording/text.ts';
import { type DraftedPlan, readPlan } from './drafted-plan.ts';
import { graphSchema, nodeSchema } from './graph.ts';
import { intentFields, list, readIntent, words } from './intent.ts';

export const MAX_RESULT_BYTES = 64 * 1024;

/** A report goes into other nodes' prompts, so what is longer is cut. */
const REPORT = { entries: 20, entry: 500, text: 4000, proposals: 5, proposal: 200 };

const SPECIALIST = { id: 'specialist', role: 'domain-owner', builds: true };

export const RESULT_STATUSES = ['done', 'question', 'blocked', 'graph', 'plan', 'answer'] as const;

export interface AgentResult {
  status: (typeof RESULT_STATUSES)[number];
  /** The coordinator's, for the pull request and the commit. */
  title?: string | undefined;
  summary: string;
  question: string;
  feedback: Claims['feedback'];
  /** The coordinator's: why the change needs its edits to tests and checks. */
  checksReason?: string | undefined;
  /** With the status `plan`. */
  plan?: DraftedPlan;
  /** With the status `graph`. */
  graph?: {
    reason: string;
    draft: GraphDraft;
    redirect?: { node: string; message: string }[];
    stop?: string[];
    specialist?: NodeDraft;
  };
  /** A node's. */
  report?: Report;
  /** The coordinator's. */
  intent?: Intent & { deferred?: Deferred[] };
  /** A challenger's. */
  findings?: Finding[];
}

const common = {
  summary: words('What you changed and why, or what stops you.'),
  question: words('With the status "question": what you need to know.'),
};

const proposedNode = z.object({
  id: z.string(),
  role: z.string(),
  objective: z.string(),
  agent: words('Null for yourself.'),
  effort: z.enum(EFFORTS).nullish().describe('How much its model reasons. Null for the usual.'),
  needs: list('The ids of the nodes whose results it needs.'),
  read: list(
    'If given, it sees only these path patterns and its write paths. Null for a node that must build or test.',
  ),
  write: list('Path patterns that it alone may change. Null for a node that only reads.'),
  prohibited: list('Effects that it must not have.'),
  verify: list('Commands that check its part.'),
  stale_if: list('It runs again when the base changes under these. Null for its read and write paths.'),
  resources: list('Names of things that only one node may use at a time.'),
  effect: words("For an effect owner: the scope of the operator's provider that performs it."),
  after_merge: z.boolean().nullish().describe('For such an effect: it waits for the merge.'),
});

const coordinatorResult = z.object({
  status: z.enum(RESULT_STATUSES),
  title: words("The pull request's title and the commit's subject."),
  ...common,
  summary: words(
    "The pull request's description of the whole change, in Markdown. Without a change: why, or what stops you.",
  ),
  feedback: z
    .array(
      z.object({
        id: z.string(),
        outcome: z.enum(ANSWER_OUTCOMES),
        reason: words('Your reply to the reviewer, in Markdown.'),
      }),
    )
    .nullish()
    .describe('One entry for each piece of feedback on the pull request that you were given.'),
  checks_reason: words('Only if you edited or removed existing tests or checks: why the change needs that.'),
  steps: list('With the status "plan": what you will do, in order.'),
  paths: list('With the status "plan": the patterns of the paths that you mean to write.'),
  graph: z
    .object({
      reason: words('Why the work should be split so.'),
      team: words('A team of the repository, instead of nodes.'),
      nodes: z.array(proposedNode).nullish(),
      redirect: z
        .array(z.object({ node: z.string(), message: z.string() }))
        .nullish()
        .describe('For a graph that runs.'),
      stop: list('For a graph that runs: ids of nodes.'),
      specialist: z
        .object({ objective: z.string(), role: words('Null for a domain owner.'), agent: words('Null for yourself.') })
        .nullish()
        .describe('For a graph that runs.'),
    })
    .nullish()
    .describe('With the status "graph".'),
  ...intentFields,
});

const nodeResult = z.object({
  status: z.enum(['done', 'question', 'blocked']),
  ...common,
  verdict: z.enum(['accept', 'reject']).nullish().describe('For a verifier.'),
  facts: list('What you have confirmed.'),
  findings: list('What you found, or decided.'),
  evidence: list('The checks that you ran, and what they showed.'),
  unknowns: list('What you could not settle, and conflicts.'),
  downstream: words('What the nodes after you need.'),
  proposals: list('Work beyond your objective, which you did not do.'),
});

type Parsed = { result: AgentResult } | { problem: string };

/** What one kind of session ends with. Not every agent validates its result, so `parse` does. */
export interface ResultForm {
  /** Only the status is required. */
  schema: z.core.JSONSchema.BaseSchema;
  parse(value: unknown): Parsed;
}

function form<Schema extends z.ZodType>(schema: Schema, read: (given: z.output<Schema>) => Parsed): ResultForm {
  const { $schema: _, ...json } = z.toJSONSchema(schema, { io: 'input' });
  return {
    schema: json,
    parse(value) {
      if (Buffer.byteLength(JSON.stringify(value) ?? '') > MAX_RESULT_BYTES)
        return { problem: `its result is larger than ${MAX_RESULT_BYTES / 1024} KiB` };
      const parsed = schema.safeParse(value);
      return parsed.success ? read(parsed.data) : invalid(parsed.error);
    },
  };
}

function invalid(error: z.ZodError): Parsed {
  return { problem: `its result is not valid: ${z.prettifyError(error)}` };
}

export const COORDINATOR_RESULT = form(coordinatorResult, ({ status, summary, question, feedback, graph, ...rest }) => {
  const claims = (feedback ?? []).map((claim) => ({ ...claim, reason: claim.reason ?? '' }));
  const result = {
    status,
    title: oneLine(rest.title ?? '', 200) || undefined,
    summary: summary ?? '',
    question: question ?? '',
    feedback: claims,
    checksReason: rest.checks_reason?.trim() || undefined,
    intent: readIntent(rest),
  };
  const plan = readPlan(rest.steps ?? [], rest.paths ?? []);
  // An agent that was asked for a plan may call it done.
  if ('paths' in plan && (status === 'plan' || (status === 'done' && plan.paths.length > 0)))
    return { result: { ...result, plan } };
  if ('problem' in plan && status === 'plan') return plan;
  if (status !== 'graph') return { result };
  const draft = graphSchema.safeParse(withoutEmpty({ team: graph?.team, nodes: graph?.nodes?.map(withoutEmpty) }));
  if (!draft.success) return invalid(draft.error);
  const asked = graph?.specialist?.objective && { ...SPECIALIST, ...withoutEmpty(graph.specialist) };
  const specialist = asked ? nodeSchema.safeParse(asked) : undefined;
  if (specialist?.error) return invalid(specialist.error);
  const redirect = graph?.redirect
    ?.slice(0, MAX_NODES)
    .map(({ node, message }) => ({ node, message: clip(message, REPORT.text) }));
  const directions = withoutEmpty({ redirect, stop: graph?.stop });
  const reason = graph?.reason || result.summary;
  return { result: { ...result, graph: { reason, draft: draft.data, specialist: specialist?.data, ...directions } } };
});

/** A model that must give every field writes an empty one for none. */
function withoutEmpty(entry: object): object {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value === true || value?.length > 0));
}

export const NODE_RESULT = form(nodeResult, (given) => {
  const capped = (entries: string[] | null | undefined, most = REPORT.entries, length = REPORT.entry): string[] =>
    (entries ?? []).slice(0, most).map((entry) => clip(entry, length));
  const [summary, question, downstream] = [given.summary, given.question, given.downstream].map((text) =>
    clip(text ?? '', REPORT.text),
  ) as [string, string, string];
  const report = {
    verdict: given.verdict ?? null,
    facts: capped(given.facts),
    findings: capped(given.findings),
    evidence: capped(given.evidence),
    unknowns: capped(given.unknowns),
    downstream,
    proposals: capped(given.proposals, REPORT.proposals, REPORT.proposal),
  };
  return { result: { status: given.status, summary, question, feedback: [], report } };
});

const MAX_FINDINGS = 10;

const challengeResult = z.object({
  status: z.enum(['done', 'blocked']),
  summary: words('Your judgement in a few sentences, or what stops you.'),
  findings: z
    .array(
      z.object({
        title: z.string(),
        evidence: z.string().describe('The input or case that goes wrong, and how you know.'),
        path: z.string().nullish(),
        line: z.number().nullish(),
      }),
    )
    .nullish()
    .describe(`At most ${MAX_FINDINGS}, the weightiest first.`),
});

export const CHALLENGE_RESULT = form(challengeResult, ({ status, summary, findings: all }) => {
  if (status === 'blocked') return { problem: `it could not review the change: ${summary ?? ''}` };
  const findings = (all ?? []).slice(0, MAX_FINDINGS).map(({ title, evidence, path, line }) => ({
    title: clip(title, 200),
    evidence: clip(evidence, REPORT.text),
    path: path ?? undefined,
    line: line ?? undefined,
  }));
  const more = (all?.length ?? 0) - findings.length;
  const said = [summary, more > 0 && `(${more} further findings are left out.)`].filter(Boolean).join(' ');
  return { result: { status, summary: said, question: '', feedback: [], findings } };
});
