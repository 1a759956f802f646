// The unions of core/issue/state.ts, and the work that holds them.

import { z } from 'zod';
import { conversationSchema } from './conversation-schema.ts';
import { checkReport, checkSchema, examinationSchema, fileList } from './evidence-schema.ts';
import { featureFields } from './feature-schemas.ts';
import { flag, number, text, texts } from './fields.ts';

const candidate = z.object({
  sha: text,
  parents: texts,
  tree: text.optional(),
  result: number.optional(),
  session: number.optional(),
  isSigned: flag,
});
const measure = z.object({
  rules: z.object({ labels: texts, paths: texts, max_files: number, max_lines: number }),
  facts: z.object({ files: number, lines: number, materialPaths: texts }).optional(),
});
const verdict = z.object({
  sha: text,
  checks: z.array(checkSchema),
  policyFrom: text.optional(),
  measure: measure.optional(),
  skipped: texts.optional(),
  altered: fileList.optional(),
  leftOut: fileList.optional(),
  onBase: z.object({ sha: text, passed: z.boolean(), outcome: text, isSameFailure: z.boolean() }).optional(),
  examination: examinationSchema.optional(),
  rejection: text.optional(),
});
const passed = verdict.extend({ passed: z.literal(true) });

const change = z.discriminatedUnion('state', [
  z.object({ state: z.literal('none') }),
  z.object({ state: z.literal('verifying'), candidate, earlier: passed.optional() }),
  z.object({ state: z.literal('failed-checks'), candidate, verdict: verdict.extend({ passed: z.literal(false) }) }),
  z.object({ state: z.literal(['verified', 'publishing', 'published']), candidate, verdict: passed }),
  z.object({
    state: z.literal('syncing'),
    cause: z.enum(['branch-moved', 'base-moved']),
    candidate,
    verdict: passed.optional(),
  }),
]);

const head = z.object({
  sha: text,
  since: number,
  graceUntil: number.optional(),
  wasGreen: flag,
  wasDraft: flag,
  waits: z.object({ mergeability: number, blocked: number, base: number }).partial().optional(),
  rerunSuites: z.array(number),
  rerunChecks: z.array(number),
  repairing: z.object({ checks: z.array(number), suites: z.array(number) }).optional(),
  inherited: z.object({ base: text, names: texts }).optional(),
  mergedWith: checkReport.optional(),
  mergeResult: z.object({ base: text, tree: text, checks: z.array(checkSchema) }).optional(),
  failsWithBase: flag,
  baseTaken: text.optional(),
  mergeQueue: z
    .object({ state: z.literal('entering') })
    .or(z.object({ state: z.literal('queued'), at: number }))
    .optional(),
});
const branch = z.object({
  withdrawn: z.object({ commit: text, base: text, told: flag, retried: flag }).optional(),
  approved: z.object({ sha: text, by: text, at: text.optional() }).optional(),
});
const delivery = z.discriminatedUnion('state', [
  z.object({ state: z.literal('none') }),
  branch.extend({ state: z.literal('pushed'), head }),
  branch.extend({
    state: z.literal(['open', 'closed', 'merged']),
    pull: z.object({ number, url: text, base: text }),
    head: head.optional(),
    verdict: passed.optional(),
    leftForPerson: z.object({ count: number, at: number }).optional(),
    approvedCommits: z.record(text, text).optional(),
    lastMerge: z.object({ sha: text, pushedAt: number }).optional(),
  }),
]);

const blocked = z.object({ reason: text });
const blocker = z.discriminatedUnion('kind', [
  blocked.extend({ kind: z.literal(['question', 'blocked', 'ci']), result: number }),
  blocked.extend({ kind: z.literal('protected'), paths: texts.optional() }),
  blocked.extend({ kind: z.literal('no-change'), result: number.optional() }),
  blocked.extend({
    kind: z.literal(['failing', 'setup', 'policy', 'graph', 'unverified', 'refused']),
    output: text.optional(),
  }),
  blocked.extend({
    kind: z.literal(['budget', 'provider', 'unsupported', 'outsider', 'rejected', 'damaged', 'withdrawn']),
  }),
]);

const description = z.object({
  title: text.optional(),
  result: number.optional(),
  ownTitles: texts.optional(),
  isRevised: flag,
  due: z.object({ attempt: number, mendsCi: z.boolean(), isStarted: flag }).optional(),
});

export const workSchema = conversationSchema.extend({
  ...featureFields,
  round: number,
  branch: text,
  title: text,
  description: description.optional(),
  change,
  delivery,
  blocker: blocker.optional(),
  edits: z.object({
    unpublished: z.boolean(),
    merging: text.optional(),
    conflicts: texts,
    unmarked: texts,
    leftOut: fileList.optional(),
  }),
  lastComment: number,
  lastPullComment: number,
  reviewCommands: texts,
  dismissed: texts.optional(),
  after: text.optional(),
  withheld: z.object({ outsiders: number, overLimit: number, images: number }).partial().optional(),
  note: text.optional(),
  allowedPaths: z.array(z.object({ path: text, by: text })),
  requires: texts,
  ciRepairs: number,
  hasStrayed: flag,
  failsOnBase: text.optional(),
  pushApproval: z.object({ sha: text, by: text.optional() }).optional(),
  base: text.optional(),
  baseHistory: z.object({ branch: text, tip: text, earlier: texts, cleanHead: text.optional() }).optional(),
  replaces: z.object({ number, closed: flag }).optional(),
});
