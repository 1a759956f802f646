import type { BranchRules, RequiredCheck } from '../model/rules.ts';
import { fullName } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import type { Json } from './account.ts';

const QUEUE_SETTINGS = {
  check_response_timeout_minutes: 60,
  grouping_strategy: 'ALLGREEN',
  max_entries_to_build: 5,
  max_entries_to_merge: 5,
  min_entries_to_merge: 1,
  min_entries_to_merge_wait_minutes: 5,
};

/** One entry for each rule of a ruleset. */
export function renderRuleset(repo: Repository, rules: BranchRules): Json[] {
  const { checks, reviews, queue } = rules;
  const origin = { ruleset_id: rules.id, ruleset_source_type: 'Repository', ruleset_source: fullName(repo) };
  const entries = [
    checks.length > 0 && {
      type: 'required_status_checks',
      parameters: {
        required_status_checks: checks.map(({ context, app }) => ({ context, integration_id: app?.id })),
        strict_required_status_checks_policy: rules.strict,
      },
    },
    reviews && {
      type: 'pull_request',
      parameters: {
        required_approving_review_count: reviews.approvals,
        dismiss_stale_reviews_on_push: reviews.dismissStaleReviews,
        required_review_thread_resolution: reviews.resolveThreads,
        allowed_merge_methods: reviews.mergeMethods,
        require_code_owner_review: false,
        require_last_push_approval: false,
      },
    },
    queue && { type: 'merge_queue', parameters: { ...QUEUE_SETTINGS, merge_method: queue.toUpperCase() } },
    rules.linearHistory && { type: 'required_linear_history' },
    rules.signatures && { type: 'required_signatures' },
    rules.locked && { type: 'update' },
    rules.deployments && {
      type: 'required_deployments',
      parameters: { required_deployment_environments: rules.deployments },
    },
  ];
  return entries.flatMap((entry) => (entry ? [{ ...entry, ...origin }] : []));
}

/** The part of a classic protection that anyone may read. */
export function renderProtectionSummary(rules: BranchRules | undefined): Json {
  const enforcement_level = rules?.checks.length ? 'non_admins' : 'off';
  return {
    enabled: rules !== undefined,
    required_status_checks: { enforcement_level, ...renderChecks(rules?.checks) },
  };
}

function renderChecks(checks: RequiredCheck[] = []): Json {
  return {
    contexts: checks.map(({ context }) => context),
    checks: checks.map(({ context, app }) => ({ context, app_id: app?.id ?? null })),
  };
}

export function renderProtection(url: string, rules: BranchRules): Json {
  const { checks, strict, reviews } = rules;
  return {
    url,
    required_status_checks: checks.length > 0 ? { strict, ...renderChecks(checks) } : undefined,
    required_pull_request_reviews: reviews && {
      required_approving_review_count: reviews.approvals,
      dismiss_stale_reviews: reviews.dismissStaleReviews,
      require_code_owner_reviews: false,
    },
    required_conversation_resolution: { enabled: reviews?.resolveThreads ?? false },
    required_linear_history: { enabled: rules.linearHistory },
    required_signatures: { url: `${url}/required_signatures`, enabled: rules.signatures ?? false },
    lock_branch: { enabled: rules.locked ?? false },
    enforce_admins: { url: `${url}/enforce_admins`, enabled: false },
  };
}
