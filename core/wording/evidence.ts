// What Control saw of a commit, as the pull request, the status comment and the receipt say it.

import type { IssueRecord, Work } from '../issue/record.ts';
import { totalSpent } from '../issue/spend.ts';
import type {
  BaseChecks,
  Examination,
  FileList,
  NewTests,
  Reproduction,
  Verdict,
  WeakenedChecks,
} from '../issue/state.ts';
import { short } from '../names.ts';
import { nameFiles } from './checks.ts';
import { codeBlock, codeSpan, plain, quote } from './markdown.ts';
import { bullets, formatCount, formatDollars, listSome, paragraphs, plural } from './text.ts';

type Show = (text: string) => string;

const NAMED_IN_A_LINE = 5;

function few({ paths, total }: FileList, show: Show = codeSpan): string {
  return listSome(
    paths.map((path) => show(path)),
    Math.min(paths.length, NAMED_IN_A_LINE),
    total,
  );
}

/** The top of a pull request's description. The agent's own words follow it. */
export function evidenceBlock(record: IssueRecord, verdict: Verdict): string {
  const { usd, unpriced, tokens } = totalSpent(record);
  const cost = unpriced > 0 ? 'not known, as a model has no price' : formatDollars(usd);
  const spent = `${plural(record.spend.length, 'session')}, ${formatCount(tokens)} tokens`;
  const found = verdict.examination?.baseChecks;
  return paragraphs(
    found?.result === 'weakened' && weakenedSection(found),
    '### Evidence from Control',
    verdictSection(verdict),
    allowedPathsLine(record.work),
    `Cost up to this commit: ${cost} (${spent}).`,
  );
}

/** The same for the dashboard and `explain`, which show no HTML and have the cost elsewhere. */
export function evidenceOnPage({ work }: IssueRecord, verdict: Verdict): string {
  const found = verdict.examination?.baseChecks;
  const unfolded = (title: string, body: string): string => `${title}:\n\n${body}`;
  return paragraphs(
    found?.result === 'weakened' && weakenedSection(found, unfolded),
    verdictSection(verdict),
    allowedPathsLine(work),
  );
}

function folded(title: string, body: string): string {
  return `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
}

function weakenedSection(found: WeakenedChecks, section = folded): string {
  const { changed, failure, reason } = found;
  return paragraphs(
    '### ⚠️ This change edits the checks that judge it',
    'That can be right, as when behaviour is meant to change. Control does not merge it until a person approves it.',
    bullets([`Changed: ${nameFiles(changed, codeSpan)}`, ...weaknesses(found, codeSpan)]),
    failure?.output && section('What fails without those edits', codeBlock(failure.output)),
    reason ? `The agent's reason, which Control has not checked:\n\n${quote(reason)}` : 'The agent gave no reason.',
  );
}

export function weaknesses({ failure, removed, skipped, fewer, ignoresTests }: WeakenedChecks, show: Show): string[] {
  return [
    failure && `With the base branch's tests and checks, ${show(failure.check.command)} ${failure.check.outcome}.`,
    removed && `Tests that it removes or empties: ${few(removed, show)}.`,
    skipped && `Tests that it skips: ${few(skipped, show)}.`,
    fewer &&
      `${show(fewer.command)} runs ${plural(fewer.after, 'test')} now, and ${formatCount(fewer.before)} without the edits.`,
    ignoresTests && `${show(ignoresTests)} now passes even when every test is broken.`,
  ].flatMap((line) => line || []);
}

export function verdictSection({ sha, checks, skipped = [], altered, leftOut, examination }: Verdict): string {
  const lines = bullets([
    ...checks.map(
      ({ stage, command, outcome, passed }) => `${passed ? '✅' : '❌'} ${stage}: ${codeSpan(command)} ${outcome}`,
    ),
    ...skipped.map((command) => `⏭️ verify: ${codeSpan(command)} was skipped, as the change touches none of its paths`),
    ...examinationLines(examination),
  ]);
  const whyNone = skipped.length > 0 ? ':' : ': the repository has no `verify` commands in `.github/control.yaml`.';
  const heading =
    checks.length > 0
      ? `Checks that Control ran on a clean checkout of ${sha}:`
      : `**Nothing was checked** on ${short(sha)}${whyNone}`;
  return paragraphs(
    `${heading}\n${lines}`.trim(),
    altered &&
      `⚠️ Set-up changed tracked files, so the checks did not see them as they are committed: ${nameFiles(altered, codeSpan)}.`,
    leftOut && leftOutNote(leftOut),
  );
}

export function examinationLines(examination: Examination | undefined): string[] {
  const { baseChecks, newTests, reproduction, dependencies } = examination ?? {};
  return [
    baseChecks && baseChecksLine(baseChecks),
    newTests && newTestsLine(newTests),
    reproduction && reproductionLine(reproduction),
    dependencies && `📦 Dependencies that it adds: ${nameFiles(dependencies, codeSpan)}`,
  ].filter((line) => line !== undefined);
}

function baseChecksLine(found: BaseChecks): string | undefined {
  if (found.result === 'untouched') return undefined;
  if (found.result === 'weakened') return `⚠️ It edits the checks that judge it: ${few(found.changed)}`;
  if (found.result === 'not-run')
    return `⚠️ It edits tests or checks, and the base branch's were not run: ${few(found.changed)}`;
  return "✅ The base branch's own tests and checks find no fault in it, and Control found no test removed or skipped";
}

function newTestsLine(found: NewTests): string {
  const tests = `New tests (${few(found.tests)})`;
  if (found.result === 'failed-before') return `✅ ${tests}: ${codeSpan(found.command)} fails before, passes after`;
  if (found.result === 'passed-before')
    return `➖ ${tests}: they pass without the change too, so they prove nothing about it`;
  if (found.result === 'not-run') return `➖ ${tests}: they were not run`;
  return `➖ ${tests}: Control could not tell whether they fail without the change`;
}

function reproductionLine({ command, onBase, onHead, proven }: Reproduction): string {
  const what = `The agent's reproduction, ${codeSpan(command)}`;
  if (proven) return `✅ ${what}: fails before, passes after`;
  return `⚠️ ${what}, proves nothing: it ${onBase} without the change, and ${onHead} with it`;
}

export function allowedPathsLine({ allowedPaths }: Work): string | false {
  const allowed = allowedPaths.map(({ path, by }) => `${codeSpan(path)} (allowed by ${plain(by)})`);
  return allowed.length > 0 && `Protected paths that may change: ${listSome(allowed, 20)}.`;
}

export function leftOutNote(files: FileList): string {
  return `⚠️ The agent's changes inside submodules are left out, as they belong to other repositories: ${nameFiles(files, codeSpan)}.`;
}
