/** @import { CheckReport } from '../../../core/issue/state.ts' */
/** @import { Receipt } from '../../../core/pull/receipt.ts' */
/** @import { IssueData } from './view.js' */

import { externalLink, facts } from '../components.js';
import { h } from '../dom.js';
import { dateTime, money, plural } from '../format.js';

/** @param {IssueData} data */
export function receipt({ issue }) {
  const delivered = /** @type {Receipt | undefined} */ (issue.receipt);
  if (!delivered) return undefined;
  const { approval, baseBranch, commands, feedback, changedTests } = delivered;
  const unlisted = changedTests.total - changedTests.paths.length;
  const repo = issue.pullRequest?.replace(/\/pull\/\d+$/, '');
  const commit = (/** @type {string | null} */ sha) => sha && commitLink(repo, sha);
  return facts([
    ['Merged', `Pull request ${delivered.pullRequest}, by ${delivered.mergedBy}, ${dateTime(delivered.mergedAt)}`],
    ['Base', commit(delivered.baseSha)],
    ['Head', commit(delivered.headSha)],
    ['Merge commit', commit(delivered.mergeSha), delivered.onBase ? ` on ${baseBranch}` : ` is not on ${baseBranch}`],
    ['Approved', approval && `By ${approval.by}, ${dateTime(approval.at)}`],
    ['Verified', commands ? verified(commands) : 'Control never verified the head that was merged.'],
    ['Merged tree', delivered.mergedTreeVerified ? 'Verified as it was merged' : 'Not verified as it was merged'],
    ['CI on the head', checks(delivered.headChecks)],
    ['CI on the merge', checks(delivered.mergeChecks)],
    ['Reviews', delivered.approvals.map(({ by }) => `${by} approved`).join(', ') || 'No approval'],
    [
      'Feedback',
      Object.entries(feedback)
        .flatMap(([outcome, count]) => (count ? [`${count} ${outcome}`] : []))
        .join(', '),
    ],
    ['Allowed paths', delivered.allowedPaths.map(({ path, by }) => `${path} (${by})`).join(', ')],
    [
      'Tests changed',
      changedTests.paths.map(({ path, change }) => `${path} (${change})`).join(', '),
      unlisted > 0 && ` and ${unlisted} more`,
    ],
    ['Model', delivered.model],
    ['Cost', typeof delivered.costUsd === 'number' && money(delivered.costUsd)],
  ]);
}

/**
 * @param {string | undefined} repo its address
 * @param {string} sha
 */
function commitLink(repo, sha) {
  const code = h('code', { title: sha }, sha.slice(0, 7));
  return externalLink(repo && `${repo}/commit/${sha}`, code) ?? code;
}

/** @param {NonNullable<Receipt['commands']>} commands */
function verified(commands) {
  if (commands.length === 0) return 'The repository names no command.';
  return h('ul', ...commands.map(({ command, outcome }) => h('li', h('code', command), ` ${outcome}`)));
}

/** @param {CheckReport} report */
function checks({ outcome, checks: listed, total }) {
  if (total === 0) return outcome === 'none' ? 'No checks' : outcome;
  const named = listed.map(({ name, state }) => h('li', h('code', name), ` ${state}`));
  return h('ul', ...named, total > listed.length && h('li', `and ${plural(total - listed.length, 'more check')}`));
}
