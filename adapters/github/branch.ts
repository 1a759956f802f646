import { z } from 'zod';
import type { BranchRules, MergeMethod, RequiredCheck } from '../../core/pull/facts.ts';
import type { RepoReader } from './direct-reader.ts';
import { hasStatus } from './errors.ts';
import type { Repository } from './repository.ts';
import { readRulesetRestrictions, withClassicRules } from './restrictions.ts';

/** -1 and null both mean that any App may report the check. */
const appId = z
  .number()
  .nullish()
  .transform((id) => (id && id > 0 ? id : undefined));

const classicChecks = z.object({
  enforcement_level: z.string().optional(),
  contexts: z.array(z.string()).default([]),
  checks: z.array(z.object({ context: z.string(), app_id: appId })).default([]),
});

/** Unlike the protection itself, this shows classic required checks without permission to administer the repository. */
const branchSchema = z
  .object({
    commit: z.object({ sha: z.string() }),
    protected: z.boolean().default(false),
    protection: z
      .object({ enabled: z.boolean().optional(), required_status_checks: classicChecks.nullish() })
      .nullish(),
  })
  .transform(({ commit, protection, protected: isProtected }) => {
    const { enforcement_level, contexts = [], checks = [] } = protection?.required_status_checks ?? {};
    const required: RequiredCheck[] = [
      ...contexts.map((name) => ({ name })),
      ...checks.map(({ context, app_id }) => ({ name: context, appId: app_id })),
    ];
    return {
      sha: commit.sha,
      isProtected,
      isClassic: protection?.enabled ?? isProtected,
      required: enforcement_level === 'off' ? [] : required,
    };
  });

const ruleParameters = z.object({
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: appId })).optional(),
  required_approving_review_count: z.number().optional(),
  required_review_thread_resolution: z.boolean().optional(),
  allowed_merge_methods: z.array(z.string()).optional(),
  required_deployment_environments: z.array(z.string()).optional(),
  pattern: z.string().optional(),
});
const rulesSchema = z.array(
  z.object({ type: z.string(), ruleset_id: z.number().optional(), parameters: ruleParameters.default({}) }),
);
type Rules = z.output<typeof rulesSchema>;

export function readBranch(api: RepoReader, branch: string): Promise<z.output<typeof branchSchema>> {
  return api.get('/branches/{branch}', { branch }, branchSchema);
}

export interface Base {
  sha: string;
  rules: BranchRules;
  hasNoRules: boolean;
  /** With the restrictions and the rest of classic protection, which take more requests. */
  readAllRules(): Promise<BranchRules>;
}

/** A branch's newest commit, and what its rules ask of a merge. */
export async function readBase(api: RepoReader, repo: Repository, branch: string): Promise<Base> {
  const [{ sha, isProtected, isClassic, required }, { rules, unreadable }] = await Promise.all([
    readBranch(api, branch),
    readRules(api, branch),
  ]);
  const parameters = rules.map((rule) => rule.parameters);
  const has = (type: string): boolean => rules.some((rule) => rule.type === type);
  const isAllowed = (method: MergeMethod): boolean =>
    parameters.every(({ allowed_merge_methods: methods }) => methods?.includes(method) ?? true) &&
    !(method === 'merge' && has('required_linear_history'));
  const byRulesets = parameters.flatMap(({ required_status_checks: checks = [] }) => checks);
  const known: BranchRules = {
    checks: [
      ...required,
      ...byRulesets.map(({ context, integration_id }) => ({ name: context, appId: integration_id })),
    ],
    approvals: Math.max(0, ...parameters.map((each) => each.required_approving_review_count ?? 0)),
    resolvedThreads: parameters.some((each) => each.required_review_thread_resolution),
    mergeQueue: has('merge_queue'),
    methods: repo.mergeMethods.filter(isAllowed),
    unreadable,
  };
  async function readAllRules(): Promise<BranchRules> {
    const all = { ...known, restrictions: await readRulesetRestrictions(api, rules) };
    return isClassic ? withClassicRules(api, branch, all) : all;
  }
  const hasNoRules = !isProtected && !isClassic && rules.length === 0 && !unreadable;
  return { sha, rules: known, hasNoRules, readAllRules };
}

async function readRules(api: RepoReader, branch: string): Promise<{ rules: Rules; unreadable?: string }> {
  try {
    return { rules: await api.list('/rules/branches/{branch}', { branch }, rulesSchema) };
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    // An old server has no rulesets, and neither has a private repository on a free plan.
    const hasNone = error.status === 404 || /upgrade to github/i.test(error.message);
    return hasNone ? { rules: [] } : { rules: [], unreadable: error.message };
  }
}

/** Whether the branch's rules may stop a direct push, which an admin's token would get past unnoticed. */
export async function takesNoPush(api: RepoReader, branch: string): Promise<boolean> {
  const [{ isClassic }, { rules }] = await Promise.all([readBranch(api, branch), readRules(api, branch)]);
  const stopping = ['pull_request', 'update', 'required_status_checks', 'merge_queue', 'required_deployments'];
  return isClassic || rules.some(({ type }) => stopping.includes(type));
}
