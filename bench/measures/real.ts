import { plainSandbox } from '../../simulator/plain-sandbox.ts';
import { label, openIssues, reaches, until, written } from '../actions.ts';
import { runBaseline } from '../baseline.ts';
import type { Figures } from '../figures.ts';
import { CI, MAINTAINER, REPO } from '../fixtures.ts';
import { DEPENDENCIES, editsEveryTurn, INSTALL, projectFiles, TEST } from '../real/project.ts';
import { type Registry, startRegistry } from '../real/registry.ts';
import { type Testbed, withTestbed } from '../testbed.ts';

/** With this many versions of its API, the project's tests take as long as a real one's. See docs/reference/performance.md. */
const USUAL_SIZE = 9;
const SMALL_SIZE = 1;
/** The change, the repair for CI and the answer to the review. */
const TURNS = 3;
const NEEDS_YOU = 'control:needs-you';

interface Run {
  seconds: number;
  /** Until the first model request. */
  startSeconds: number;
  installs: number;
  testRuns: number;
}

/** `work` returns the time at which it was done. */
async function observe({ model }: Testbed, registry: Registry, work: () => Promise<number>): Promise<Run> {
  const before = {
    at: Date.now(),
    calls: model.calls.length,
    installs: registry.installs(),
    testRuns: registry.testRuns(),
  };
  const end = await work();
  const calls = model.calls.slice(before.calls);
  const turns = calls.filter(({ step }) => step === 0).length;
  if (turns !== TURNS) throw new Error(`The agent took ${turns} turns, not ${TURNS}.`);
  return {
    seconds: (end - before.at) / 1000,
    startSeconds: ((calls[0]?.at ?? Number.NaN) - before.at) / 1000,
    installs: registry.installs() - before.installs,
    testRuns: registry.testRuns() - before.testRuns,
  };
}

/** CI fails the first commit, and a reviewer asks for changes to the second. Both answer at once. */
async function takeToMerge(bed: Testbed): Promise<number> {
  const { github } = bed;
  const maintainer = github.as(MAINTAINER);
  const [issue = 0] = await openIssues(bed, 1);
  await label(bed, [issue]);
  const openPull = (): { number: number; headSha: string } | undefined =>
    github.pulls(REPO).find(({ state }) => state === 'open');
  const waitFor = <Found>(what: string, check: () => Found): Promise<NonNullable<Found>> => {
    const unlessStuck = (): Found => {
      if (!github.issue(REPO, issue).labels.includes(NEEDS_YOU)) return check();
      throw new Error(`The Issue needs a person:\n${github.comments(REPO, issue).at(-1)?.body}`);
    };
    return until(what, unlessStuck, 10);
  };
  const headAfter = (sha: string): Promise<string> =>
    waitFor('the next commit', () => (openPull()?.headSha === sha ? undefined : openPull()?.headSha));

  const { number, headSha: first } = await waitFor('the pull request', openPull);
  await maintainer.setStatus(REPO, first, CI, 'failure');
  const second = await headAfter(first);
  await maintainer.review(REPO, number, 'REQUEST_CHANGES', { body: 'Export one more flag.' });
  await maintainer.setStatus(REPO, second, CI, 'success');
  const third = await headAfter(second);
  await maintainer.review(REPO, number, 'APPROVE');
  await maintainer.setStatus(REPO, third, CI, 'success');
  const merge = await waitFor('the merge', () => written(bed, 'pull.merged').find((write) => write.number === number));
  await reaches(bed, 'done', issue);
  return merge.at;
}

async function compare(size: number): Promise<Record<'first' | 'baseline' | 'next', Run> & { packages: number }> {
  const registry = await startRegistry(DEPENDENCIES);
  const allowHosts = [registry.host];
  const config = { sandbox: { allow_hosts: allowHosts } };
  return withTestbed({ files: projectFiles(registry, size), script: editsEveryTurn, config }, async (bed) => {
    bed.sendWebhooks();
    const first = await observe(bed, registry, () => takeToMerge(bed));
    const work = { install: INSTALL, verify: TEST, turns: TURNS, allowHosts };
    const baseline = await observe(bed, registry, () => runBaseline(bed, plainSandbox(), work).then(Date.now));
    if (baseline.installs !== 1 || baseline.testRuns !== TURNS) {
      throw new Error(`The registry miscounted the baseline's work: ${JSON.stringify(baseline)}`);
    }
    const next = await observe(bed, registry, () => takeToMerge(bed));
    return { first, baseline, next, packages: registry.served };
  }).finally(() => registry.close());
}

export async function real(): Promise<Figures> {
  const { first, baseline, next, packages } = await compare(USUAL_SIZE);
  return {
    realRatio: first.seconds / baseline.seconds,
    installsPerIssue: first.installs,
    installsPerNextIssue: next.installs,
    realSeconds: first.seconds,
    realBaselineSeconds: baseline.seconds,
    realNextSeconds: next.seconds,
    realStartSeconds: first.startSeconds,
    realBaselineStartSeconds: baseline.startSeconds,
    realNextStartSeconds: next.startSeconds,
    realTestRuns: first.testRuns,
    realPackages: packages,
  };
}

/** Control adds about the same time to any project, so quick tests show it most. */
export async function small(): Promise<Figures> {
  const { first, baseline } = await compare(SMALL_SIZE);
  return {
    smallRatio: first.seconds / baseline.seconds,
    smallSeconds: first.seconds,
    smallBaselineSeconds: baseline.seconds,
  };
}
