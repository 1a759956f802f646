import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
import { Octokit } from '@octokit/rest';
import { execa } from 'execa';
import { type LocalGitHub, startLocalGitHub } from '../../simulator/github/local-github.ts';
import type { Webhook } from '../../simulator/github/observations.ts';
import { createContract } from '../support/github-contract.ts';

export const REPO = 'acme/shop';
export const SHOP = { owner: 'acme', repo: 'shop' };

const silent = { debug() {}, info() {}, warn() {}, error() {} };

export async function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_TERMINAL_PROMPT: '0' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost'];
  return (await execa('git', [...identity, ...args], { cwd, env, extendEnv: false })).stdout;
}

export async function commit(cwd: string, file: string, content: string | Buffer, message = `Change ${file}`) {
  writeFileSync(join(cwd, file), content);
  await git(cwd, 'add', '--all');
  await git(cwd, 'commit', '--quiet', '-m', message);
  return git(cwd, 'rev-parse', 'HEAD');
}

export async function makeSource(dir: string) {
  mkdirSync(dir);
  await git(dir, 'init', '--quiet', '--initial-branch=trunk');
  await commit(dir, 'total.js', 'one\n');
  return dir;
}

/** Gives each test a fresh local GitHub, and fails it on any breach of the contract that it did not claim. */
export function useGitHub() {
  let contract = createContract();
  let claimed = 0;
  const setting = {
    root: '',
    source: '',
    github: undefined as unknown as LocalGitHub,
    /** Stands for the product: a writer whose requests faults apply to. */
    api: undefined as unknown as Octokit,
    /** Every webhook of this test, in the order they arose. */
    webhooks: [] as Webhook[],
    webhookNames: () => setting.webhooks.map(({ event, action }) => `${event}.${action}`),
    get admin() {
      return setting.github.as('admin');
    },
    client: (auth: string, prefix = '') => new Octokit({ baseUrl: setting.github.url + prefix, auth, log: silent }),
    async clone(login = 'control') {
      const dir = mkdtempSync(join(setting.root, 'clone-'));
      await git(dir, 'clone', '--quiet', setting.github.as(login).gitUrl(REPO), '.');
      return dir;
    },
    /** Opens a pull request, as `control`, from a new branch that changes one file. */
    async propose(head: string, { path = 'total.js', body = '', message = 'Fix it' } = {}) {
      await setting.admin.createBranch(REPO, head);
      await setting.admin.commitFile(REPO, { branch: head, path, content: `${head}\n`, message });
      return (await setting.api.pulls.create({ ...SHOP, title: head, head, base: 'trunk', body })).data;
    },
    claimViolations() {
      const fresh = contract.violations.slice(claimed);
      claimed += fresh.length;
      return fresh;
    },
  };

  beforeAll(async () => {
    setting.root = mkdtempSync(join(tmpdir(), 'local-github-test-'));
    setting.source = await makeSource(join(setting.root, 'source'));
  });
  beforeEach(async () => {
    contract = createContract();
    claimed = 0;
    setting.webhooks = [];
    const github = await startLocalGitHub({
      dir: join(setting.root, 'server'),
      observe(observation) {
        contract.observe(observation);
        if (observation.kind === 'webhook') setting.webhooks.push(observation);
      },
    });
    setting.github = github;
    for (const role of ['admin', 'maintain', 'write', 'triage', 'read', 'none'] as const) github.addUser(role, role);
    setting.api = setting.client(github.addUser('control', 'write'));
    await github.addRepository(REPO, setting.source);
  });
  afterEach(async () => {
    await setting.github.close();
    expect(setting.claimViolations()).toEqual([]);
  });
  afterAll(() => rmSync(setting.root, { recursive: true, force: true }));
  return setting;
}

export function refusal(status: number, message = '') {
  return { status, message: expect.stringContaining(message) };
}
