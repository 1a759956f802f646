import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { BranchRules, Restriction } from '../../core/pull/facts.ts';
import { oneLine } from '../../core/wording/text.ts';
import type { RepoReader } from './direct-reader.ts';
import { unlessStatus } from './errors.ts';

/** Those that `readBase` reads as checks, reviews and methods, and those that have no say in a merge. */
const OTHER_RULES = [
  ...['required_status_checks', 'pull_request', 'merge_queue', 'required_linear_history', 'copilot_code_review'],
  ...['creation', 'deletion', 'non_fast_forward', 'branch_name_pattern', 'tag_name_pattern'],
];

export interface ListedRule {
  type: string;
  ruleset_id?: number | undefined;
  parameters: { required_deployment_environments?: string[] | undefined; pattern?: string | undefined };
}

const ruleset = z.object({ name: z.string(), current_user_can_bypass: z.string().optional() });

const flag = z.object({ enabled: z.boolean().optional() }).optional();
const protection = z.object({
  required_signatures: flag,
  lock_branch: flag,
  required_linear_history: flag,
  required_conversation_resolution: flag,
});

const UPDATE_RULE = `query UpdateRule($owner: String!, $repo: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) {
    ref(qualifiedName: $ref) {
      refUpdateRule { requiresSignatures requiresLinearHistory requiresConversationResolution viewerCanPush }
    }
  }
}`;
const updateRule = z.object({
  requiresSignatures: z.boolean(),
  requiresLinearHistory: z.boolean(),
  requiresConversationResolution: z.boolean(),
  viewerCanPush: z.boolean(),
});
const updateRuleReply = z
  .object({ repository: z.object({ ref: z.object({ refUpdateRule: updateRule.nullable() }).nullable() }) })
  .transform(({ repository }) => repository.ref?.refUpdateRule);

/** Without those of a ruleset that does not apply to Control at all. */
export async function readRulesetRestrictions(api: RepoReader, rules: ListedRule[]): Promise<Restriction[]> {
  const restricting = rules.filter(({ type }) => !OTHER_RULES.includes(type));
  const restrictions: Restriction[] = [];
  for (const [ruleset_id, some] of Map.groupBy(restricting, (rule) => rule.ruleset_id)) {
    const found = ruleset_id
      ? await unlessStatus([403, 404], api.get('/rulesets/{ruleset_id}', { ruleset_id }, ruleset))
      : undefined;
    if (found?.current_user_can_bypass === 'exempt') continue;
    const source = found ? `ruleset "${oneLine(found.name, 60)}"` : 'a ruleset';
    for (const { type, parameters } of some)
      restrictions.push({
        type,
        source,
        detail: parameters.required_deployment_environments?.join(', ') ?? parameters.pattern,
      });
  }
  return restrictions;
}

/** Adds what classic protection asks for. REST shows it only to admins, and GraphQL a part of it to everyone else. */
export async function withClassicRules(api: RepoReader, branch: string, rules: BranchRules): Promise<BranchRules> {
  const [whole, part] = await Promise.all([
    unlessStatus([403, 404], api.get('/branches/{branch}/protection', { branch }, protection)),
    api.query(UPDATE_RULE, { ref: `refs/heads/${branch}` }, updateRuleReply).catch((error: unknown) => {
      if (!/not accessible/i.test(messageOf(error))) throw error;
    }),
  ]);
  const types = [
    (whole?.required_signatures?.enabled || part?.requiresSignatures) && 'required_signatures',
    whole?.lock_branch?.enabled ? 'lock_branch' : part?.viewerCanPush === false && 'push_list',
  ];
  const classic = types.flatMap((type) => (type ? { type, source: 'classic protection' } : []));
  const isLinear = whole?.required_linear_history?.enabled || part?.requiresLinearHistory;
  const resolves = whole?.required_conversation_resolution?.enabled || part?.requiresConversationResolution;
  return {
    ...rules,
    restrictions: [...(rules.restrictions ?? []), ...classic],
    resolvedThreads: rules.resolvedThreads || resolves === true,
    methods: rules.methods.filter((method) => !(isLinear && method === 'merge')),
  };
}
