import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Screen } from '../../adapters/screen.ts';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { isPassing } from '../../core/messages.ts';
import { issueName, PLAN_LABEL } from '../../core/names.ts';
import type { LocalGitHub } from '../github/local-github.ts';
import { patchSaver } from './patch.ts';
import { progressPrinter } from './progress.ts';
import { showHowToMerge, showPatch, showResults, statusCommentOf } from './results.ts';
import type { DemoContext, Scenario, StoredIssue } from './scenario.ts';
import { MAINTAINER, startControl, startGitHub, storeFolder } from './services.ts';
import { type ObservedStatus, type WaitUntil, watchIssue } from './watch-issue.ts';

export interface DemoOptions {
  prepare(context: DemoContext): Promise<Scenario>;
  once: boolean;
  json: boolean;
  signal: AbortSignal;
}

interface RunningDemo extends DemoContext, StoredIssue {
  github: LocalGitHub;
  until: WaitUntil;
}

/** The status comment's own advice is for people on GitHub. */
const ADVICE: Partial<Record<Blocker['kind'], string>> = {
  question: 'Run it again with the answer in --task, or on a terminal, where you can type one.',
  setup: 'Change the commands with --install and --setup, or name every host that they need with --allow-host.',
  budget: 'Raise the budget in control.yaml.',
};

/** Takes one Issue to a pull request in a temporary folder. Throws the reason when it does not get there. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const { signal } = options;
  const cleanup = new AsyncDisposableStack();
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'control-demo-')));
  cleanup.defer(() => removeTree(dir));
  const context = { dir, progress: new Screen(process.stderr), signal, cleanup };
  signal.addEventListener('abort', () => context.progress.line('\nCleaning up.', 'dim'));
  try {
    await runScenario(await options.prepare(context), context, options);
  } catch (error) {
    // Ctrl-C also reaches child processes, so their failure is not the cause.
    throw signal.aborted ? signal.reason : error;
  } finally {
    await cleanup.disposeAsync();
  }
}

async function runScenario(scenario: Scenario, context: DemoContext, { once, json }: DemoOptions): Promise<void> {
  const { repo, copy } = scenario;
  const { progress, signal, cleanup } = context;
  const out = new Screen(process.stdout);
  progress.heading('From the label to the pull request');
  progress.step('starting', 'Temporal, the local GitHub and Control.');
  const github = await startGitHub(scenario, context);
  const { number } = await openSubject(github, scenario);
  const issue = { repoId: github.repository(repo).id, repo, number };
  const store = await openStore({ path: storeFolder(context) });
  const stored = { issue, store, records: new RecordReader(store) };
  const savePatch = copy && patchSaver(copy, stored, (patch) => showPatch(json ? progress : out, patch));
  // This runs after Control has stopped, which checkpoints a session that is still running.
  cleanup.defer(async () => void (await savePatch?.()));

  const service = await startControl(github, scenario, context);
  progress.step(scenario.pull ? 'pull' : 'issue', `${issueName(issue)}: ${scenario.issue.title}`);
  await github.as(MAINTAINER).label(repo, number, ...(scenario.plansFirst ? [PLAN_LABEL] : []), 'agent');
  progress.step(
    'label',
    `A maintainer adds the ${scenario.plansFirst ? `labels "${PLAN_LABEL}" and` : 'label'} "agent".`,
  );
  const until = watchIssue(service, stored, signal, progressPrinter(stored, progress));

  const demo = { ...context, ...stored, github, until };
  if (scenario.plansFirst) await approvePlan(demo);
  const end = await waitForEnd(demo);
  const { phase, pullRequest, headSha } = end;
  const succeeded = phase === 'in-review';
  if (succeeded) await until(() => statusCommentOf(github, issue).includes(`Control: ${phase}`));
  if (succeeded && !json) await showResults(out, github, service, issue, end);
  const patch = savePatch && ((await savePatch()) ?? null);
  if (json) out.line(JSON.stringify({ phase, pullRequest, headSha, patch }));
  if (!succeeded) throw new Error(failure(end, await blockerOf(stored)));
  if (once) return progress.line('\nThe links stop working when the demo ends. Leave out --once to use them.', 'dim');

  showHowToMerge(progress, github, repo);
  await until(() => false).catch((error: unknown) => signal.aborted || Promise.reject(error));
}

async function openSubject(github: LocalGitHub, { repo, issue, pull }: Scenario): Promise<{ number: number }> {
  const maintainer = github.as(MAINTAINER);
  if (!pull) return maintainer.openIssue(repo, issue);
  await maintainer.createBranch(repo, pull.branch);
  await maintainer.commitFile(repo, pull);
  return maintainer.openPull(repo, { ...issue, head: pull.branch, base: github.repository(repo).defaultBranch });
}

async function approvePlan({ github, issue, records, until, progress }: RunningDemo): Promise<void> {
  const { sessions } = await until(({ phase, outage }) => !isPassing(phase) || outage !== undefined);
  const { plan } = (await records.load(issue)).work;
  if (plan?.state !== 'proposed') return;
  progress.step('plan', 'Control has posted it on the Issue:');
  progress.detail(
    github
      .comments(issue.repo, issue.number)
      .find(({ id }) => id === plan.comment)
      ?.body.replace(/^<!--.*\n/, '') ?? '',
    'none',
    { most: 40 },
  );
  await github.as(MAINTAINER).comment(issue.repo, issue.number, '/control approve plan');
  progress.step('approval', 'A maintainer comments "/control approve plan".');
  await until((status) => status.phase !== 'needs-you' || status.sessions > sessions);
}

/** Passes the agent's questions on to a user who is at the terminal. */
async function waitForEnd(demo: RunningDemo): Promise<ObservedStatus> {
  const { github, issue, until, progress, signal } = demo;
  for (;;) {
    const end = await until(({ phase, outage }) => !isPassing(phase) || outage !== undefined);
    const isAsking = (await blockerOf(demo))?.kind === 'question';
    const answer = isAsking && (await progress.ask('you answer', signal));
    if (!answer) return end;
    await github.as(MAINTAINER).comment(issue.repo, issue.number, answer);
    await until(({ phase, sessions }) => phase !== 'needs-you' || sessions > end.sessions);
  }
}

async function blockerOf({ records, issue }: StoredIssue): Promise<Blocker | undefined> {
  return (await records.load(issue)).work.blocker;
}

function failure({ phase, reason, outage }: ObservedStatus, blocker: Blocker | undefined): string {
  if (outage) return `\nThe demo cannot go on. ${outage}`;
  // A failed check's output has just been shown.
  const output = blocker?.kind !== 'unverified' && blocker?.output?.trim();
  return [`\nThe run ended in ${phase}. ${reason}`, output, blocker && ADVICE[blocker.kind]].filter(Boolean).join('\n');
}
