import type { RepoApi } from '../adapters/github/client.ts';
import { hasStatus } from '../adapters/github/errors.ts';
import { type Repository, readRepository } from '../adapters/github/repository.ts';
import { readSnapshot } from '../adapters/github/snapshot.ts';
import { noteRefusal, readRefusals } from '../adapters/store/repo-outages.ts';
import { parsePolicy } from '../config/policy.ts';
import { apply } from '../core/apply.ts';
import { decide } from '../core/decide.ts';
import { chooseBase } from '../core/issue/base.ts';
import { basisOf } from '../core/issue/intake.ts';
import type { IssueRecord, Work } from '../core/issue/record.ts';
import type { IssueRef } from '../core/names.ts';
import type { PullFacts } from '../core/pull/facts.ts';
import { outageReason } from '../core/repo-outage.ts';
import type { BaseChoice, Gone, PullState, Snapshot } from '../core/snapshot.ts';
import type { Decision } from '../core/step.ts';
import { keys } from '../core/store-keys.ts';
import { oneLine } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import { remoteOf } from './origin.ts';
import type { Ports } from './ports.ts';
import { traceHead } from './pull/withdrawal.ts';

export type ReadPorts = Ports<'config' | 'github' | 'store' | 'mirrors' | 'markdown' | 'redactor'>;
export type DecidePorts = ReadPorts & Ports<'records'>;

export async function readGitHub(
  ports: ReadPorts,
  job: Job,
  record: IssueRecord,
  { canWait = false, isTimer = false } = {},
): Promise<Snapshot | Gone> {
  const { config, github, mirrors, redactor } = ports;
  const api = github(record.repo, { ...job, canWait });

  // From git, which costs no quota.
  const policyAt = (repo: Repository, sha: string): Promise<PullFacts['policy']> =>
    mirrors.using(repo.id, async (mirror) => {
      await mirror.ensureCommit(remoteOf(api, repo, job), sha);
      const policy = await mirror.readPolicy(sha);
      if (!('value' in policy)) return policy;
      return record.adopted ? { ...policy.value, merge: 'manual' } : policy.value;
    });

  const hasWorkflows = (repo: Repository, sha: string): Promise<boolean> =>
    mirrors.using(repo.id, async (mirror) => {
      await mirror.ensureCommit(remoteOf(api, repo, job), sha);
      return mirror.hasWorkflows(sha);
    });
  const lineageOf = (repo: Repository, work: Work, pull: PullState, tip: string): Promise<PullFacts['lineage']> =>
    mirrors.using(repo.id, async (mirror) => {
      const { base, headSha } = pull;
      const remote = remoteOf(api, repo, job);
      const ctx = { ports, record: { ...record, work }, mirror, remote, base, defaultBranch: repo.defaultBranch };
      await mirror.ensureCommit(remote, tip);
      const lineage = await traceHead({ ...ctx, tip }, headSha);
      // The API can trail git, and a base that only looks behind has lost nothing.
      const actual = lineage.withdrawn && (await mirror.fetchBranch(remote, base));
      return actual && actual !== tip ? traceHead({ ...ctx, tip: actual }, headSha) : lineage;
    });

  async function policyProfile(repo: Repository): Promise<string | undefined> {
    if (Object.keys(config.profiles).length === 0) return undefined;
    return mirrors.using(repo.id, async (mirror) => {
      const head = await mirror.fetchBranch(remoteOf(api, repo, job), repo.defaultBranch);
      const policy = head && (await mirror.readPolicy(head));
      return policy && 'value' in policy ? policy.value.profile : undefined;
    });
  }

  async function chooseAllowedBase(repo: Repository, named: string[]): Promise<BaseChoice> {
    const { defaultBranch } = repo;
    if (named.length === 0) return { name: undefined };
    return mirrors.using(repo.id, async (mirror) => {
      const head = await mirror.fetchBranch(remoteOf(api, repo, job), defaultBranch);
      const policy = head ? await mirror.readPolicy(head) : parsePolicy('');
      if ('problems' in policy)
        return {
          refused: `Its base label cannot be checked, as the policy has a mistake: ${oneLine(policy.problems.join('; '), 600)}`,
        };
      const patterns = policy.value.base_branches;
      return chooseBase(named, { defaultBranch, patterns, allowed: await mirror.branchesMatching(patterns) });
    });
  }

  const snapshot = await readSnapshot(api, record, {
    labels: config.labels,
    trustedBots: config.github.trusted_bots,
    isTimer,
    policyAt,
    hasWorkflows,
    lineageOf,
    policyProfile,
    chooseBase: chooseAllowedBase,
    markdown: ports.markdown,
    sourceOf: () => ports.store.read(keys.sourceOf(record)),
  });
  if ('text' in snapshot && snapshot.text) snapshot.text.title = redactor.scrub(snapshot.text.title);
  return snapshot;
}

export interface FreshDecision extends Decision {
  record: IssueRecord;
  snapshot: Snapshot | Gone;
}

/** What `assess` would decide now, with nothing written. Steps call it before an irreversible action. */
export async function decideAgain(ports: DecidePorts, job: Job, issue: IssueRef): Promise<FreshDecision> {
  const { records, config: settings } = ports;
  const snapshot = await readGitHub(ports, job, await records.load(issue));
  const before = await records.load(issue);
  const now = Date.now();
  const reading = { snapshot, commands: [], workflow: before.run.workflow ?? '', basis: basisOf(before) };
  const record = apply(before, { type: 'observed', ...reading }, settings, now);
  if ('stale' in record) throw new Error(record.stale);
  const { step, ...status } = decide(snapshot, record, settings, now);
  return { ...status, step: (step.name === 'session' && step.checks) || step, record, snapshot };
}

type AccessPorts = Ports<'config' | 'store' | 'redactor'>;
const NO_ACCESS = [401, 403, 404, 451];

/** For a poll. A repository that refuses Control is noted as an outage, which the next successful poll clears. */
export async function readUnlessWithdrawn(ports: AccessPorts, api: RepoApi): Promise<Repository | Gone> {
  const { store, config, redactor } = ports;
  const note = (reason: string): Promise<void> =>
    noteRefusal(store, { repo: api.name, reason, nextTryAt: Date.now() + config.discovery.every });
  try {
    const gone = await api.withdrawal();
    if (!gone) return await readRepository(api);
    await note(gone);
    return { gone };
  } catch (error) {
    if (hasStatus(error, ...NO_ACCESS)) await note(outageReason(api.name, redactor.scrub(error.message)));
    throw error;
  }
}

/** For an Issue. Asks GitHub about the App only when a poll or this read was refused. */
export async function unlessAccessLost<Reading>(
  { config, store }: Ports<'config' | 'store'>,
  api: RepoApi,
  listedName: string,
  read: () => Promise<Reading>,
): Promise<Reading | Gone> {
  const isSuspect = config.github.app_id !== undefined && Object.hasOwn(await readRefusals(store), listedName);
  const known = isSuspect && (await api.withdrawal());
  if (known) return { gone: known };
  try {
    return await read();
  } catch (error) {
    const gone = hasStatus(error, ...NO_ACCESS) && (await api.withdrawal());
    if (gone) return { gone };
    throw error;
  }
}
