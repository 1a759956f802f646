import { activeRecord, Issue } from './issue-fixture.ts';

export const HEAD = 'a'.repeat(40);
export const BASE = 'b'.repeat(40);
export const OTHER = 'c'.repeat(40);
export const VERIFIED = [{ stage: 'verify', command: 'npm test', outcome: 'passed', passed: true }];

const ROUTE_RULES = { labels: ['material'], paths: [], max_files: 20, max_lines: 500 };
export const SMALL = { rules: ROUTE_RULES, facts: { files: 1, lines: 1, materialPaths: [] } };

export const check = (name, state, more = {}) => ({ id: 1, name, state, line: 'status', ...more });

/** A pull request that nothing stands in the way of. Tests change one fact of it. */
export function mergeable() {
  const verdict = { sha: HEAD, passed: true, checks: VERIFIED, measure: SMALL };
  const pull = { number: 2, url: 'url', base: 'main' };
  const labeling = { eventId: 1, by: 'maintainer', at: '2026-01-01T00:00:00Z', trusted: true };
  const mergeResult = { base: BASE, tree: 'tree', checks: VERIFIED };
  const head = { sha: HEAD, since: 0, rerunChecks: [], rerunSuites: [], mergeResult };
  const record = activeRecord({
    change: { state: 'published', candidate: { sha: HEAD, parents: [BASE] }, verdict },
    delivery: { state: 'open', pull, head, verdict: { ...verdict } },
    route: { name: 'routine', reasons: [] },
    messages: [{ id: 'task', kind: 'task', by: 'maintainer', wakes: true, seen: true }],
  });
  const about = {
    baseSha: BASE,
    lineage: { history: { branch: 'main', tip: BASE, earlier: [], cleanHead: HEAD } },
    policy: { merge: 'auto', required_checks: [], ignored_checks: [], route: ROUTE_RULES, challenge: 'material' },
    rules: { checks: [{ name: 'ci' }], approvals: 1, resolvedThreads: true, mergeQueue: false, methods: ['squash'] },
    head: { checks: [check('ci', 'passed')] },
    base: { checks: [check('ci', 'passed')] },
    opinions: [{ by: 'colleague', approves: true, sha: HEAD, at: '2026-01-01T00:00:00Z' }],
    feedback: [],
    gate: { headSha: HEAD, reviewDecision: 'APPROVED', openThreads: 0, hasQueue: false, queued: false },
  };
  const snapshot = {
    ...{
      repo: 'acme/shop',
      open: true,
      labels: ['agent'],
      labelings: [{ ...labeling, label: 'agent' }],
      comments: [],
      about,
    },
    pull: { ...pull, state: 'open', headSha: HEAD, draft: false, mergeable: true, mergeState: 'clean' },
  };
  return Object.assign(new Issue(record, snapshot), { about, pull: snapshot.pull });
}
