import { range } from 'es-toolkit';
import { label, openIssues, until, written } from '../actions.ts';
import { baselineSandbox, runBaseline } from '../baseline.ts';
import type { Figures } from '../figures.ts';
import { withSite } from '../site.ts';

const ISSUES = 50;
const SLOTS = 10;

export function batch(): Promise<Figures> {
  const config = { limits: { sessions: SLOTS, sessions_per_repo: SLOTS, open_pull_requests: ISSUES } };
  return withSite({ config }, async (site) => {
    // First, while Control has nothing to do.
    const sandbox = baselineSandbox();
    const baselineStart = Date.now();
    let left = ISSUES;
    await Promise.all(
      range(SLOTS).map(async () => {
        while (left-- > 0) await runBaseline(site, sandbox);
      }),
    );
    const batchBaselineSeconds = (Date.now() - baselineStart) / 1000;

    const numbers = await openIssues(site, ISSUES);
    site.sendWebhooks();
    const start = Date.now();
    await label(site, numbers);
    const last = await until('every pull request', () => written(site, 'pull.opened')[ISSUES - 1], 500);
    const batchSeconds = (last.at - start) / 1000;
    return { batchRatio: batchSeconds / batchBaselineSeconds, batchSeconds, batchBaselineSeconds };
  });
}
