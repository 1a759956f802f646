import type { CheckReport } from '../issue/state.ts';
import { short } from '../names.ts';
import type { Receipt } from '../pull/receipt.ts';
import { named } from '../pull/review.ts';
import { examinationLines } from './evidence.ts';
import { codeBlock, codeSpan, plain } from './markdown.ts';
import { bullets, formatCount, formatDollars, plural } from './text.ts';

const MAX_JSON = 30_000;

function checksLine({ outcome, checks, total }: CheckReport): string {
  const others = checks.filter(({ state }) => state !== 'passed');
  if (outcome === 'none') return 'none';
  if (outcome === 'unreadable') return 'could not be read';
  if (total === 0) return 'none yet';
  return outcome === 'passed'
    ? `${plural(total, 'check')} passed: ${plain(named(checks))}`
    : `${outcome}: ${plain(named(others))}`;
}

function verification({ commands, mergedTreeVerified }: Receipt): string {
  if (!commands) return '⚠️ Control did not verify the head that was merged';
  if (commands.length === 0) return 'nothing was checked';
  const results = commands.map(({ command, outcome }) => `${codeSpan(command)} ${outcome}`).join(', ');
  return mergedTreeVerified ? results : `${results}; the head, but not its combination with the base`;
}

export function receiptSection(receipt: Receipt): string {
  const { approval, approvals, feedback, changedTests: tests } = receipt;
  const touched = tests.paths.map(({ path, change }) => `${codeSpan(path)} (${change})`).join(', ');
  const answers = Object.entries(feedback).flatMap(([outcome, count]) => (count ? [`${count} ${outcome}`] : []));
  const cost = typeof receipt.costUsd === 'number' ? `, ${formatDollars(receipt.costUsd)}` : '';
  const lines = [
    approval &&
      `Task: “${plain(approval.title)}”, as labelled by ${plain(approval.by)} (checksum of that text: \`${approval.textSha256.slice(0, 12)}\`)`,
    `Commits: base ${receipt.baseSha ?? 'unknown'}, head ${receipt.headSha}, merge ${receipt.mergeSha ?? 'unknown'}`,
    `Merged by ${plain(receipt.mergedBy)}; ${receipt.onBase ? 'confirmed' : '⚠️ not found'} on ${codeSpan(receipt.baseBranch)}`,
    `Verification: ${verification(receipt)}`,
    ...examinationLines(receipt.evidence),
    `Checks on the head: ${checksLine(receipt.headChecks)}`,
    `Checks on the merge commit: ${checksLine(receipt.mergeChecks)}`,
    `Approvals: ${approvals.map(({ by, sha }) => `${plain(by)} (${short(sha ?? 'unknown')})`).join(', ') || 'none'}`,
    answers.length > 0 && `Review feedback: ${answers.join(', ')}`,
    tests.total > 0 && `⚠️ It changed ${plural(tests.total, 'existing test file')}: ${touched}`,
    `${plain(receipt.agent)} (${plain(receipt.model ?? 'unknown model')}): ${plural(receipt.sessions, 'session')}, ${formatCount(receipt.tokens)} tokens${cost}`,
  ];
  const json = JSON.stringify(receipt, null, 1).replace(/\n {2,}/g, ' ');
  const details =
    json.length > MAX_JSON ? '' : `\n\n<details><summary>As JSON</summary>\n\n${codeBlock(json)}\n\n</details>`;
  return `**Delivery receipt**\n${bullets(lines)}${details}`;
}
