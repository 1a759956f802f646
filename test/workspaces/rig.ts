import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { operatorsNetwork } from '../../adapters/gateway/network.ts';
import { gitEnvironment } from '../../adapters/git/git.ts';
import { Mirror } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { operatorsSandbox } from '../../adapters/sandbox/operators-sandbox.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { HostFolder, removeTree } from '../../adapters/store/host-folder.ts';
import { buildCheckout, runChecks } from '../../adapters/workspaces/build.ts';
import { fetchContents } from '../../adapters/workspaces/contents.ts';
import { TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import { InstallCache } from '../../adapters/workspaces/install-cache.ts';
import { submoduleAccess } from '../../adapters/workspaces/submodule-access.ts';
import { Workspace } from '../../adapters/workspaces/workspace.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { policySchema } from '../../config/policy.ts';
import { Redactor } from '../../core/redactor.ts';
import { createRepository } from '../../simulator/git-repository.ts';

export const { signal } = new AbortController();

/** Runs a script on the host, with git as it comes. */
export const shell = (cwd, script) =>
  execFileSync('bash', ['-ec', script], { cwd, env: gitEnvironment(), encoding: 'utf8', stdio: 'pipe' }).trim();

/** Checkouts in real sandboxes, made from repositories on disk, for all the tests of a file. */
export function useRig(settings = {}) {
  const rig = new Rig();
  beforeAll(async () => rig.open(typeof settings === 'function' ? await settings() : settings));
  afterAll(() => rig.close());
  return rig;
}

export class Rig {
  #repositories = 0;

  async open(settings) {
    this.dir = mkdtempSync(join(tmpdir(), 'control-checkouts-'));
    const config = controlSchema.parse({ repos: ['acme/shop'], data_dir: join(this.dir, 'data'), ...settings });
    this.host = await HostFolder.claim(config.data_dir);
    this.sandbox = operatorsSandbox(config, [], process.env);
    const installs = new InstallCache(this.host, config.host.install_cache_mb);
    this.tools = { config, installs, network: await operatorsNetwork(config, []), redactor: new Redactor() };
  }

  async close() {
    this.tools.installs.close();
    this.host.release();
    await removeTree(this.dir);
  }

  /** `script` runs in the new repository, after its first commit. */
  async repository(files, script = '') {
    const id = ++this.#repositories;
    const folder = join(this.dir, `origin-${id}`);
    await createRepository(folder, files);
    shell(folder, script);
    const mirror = new Mirror(join(this.host.mirrors, `${id}.git`));
    const remote = { url: folder, token: async () => '', signal };
    const submodules = submoduleAccess(this.tools.config, remote.token);
    const upstream = { id, name: 'acme/shop', baseBranch: 'main', mirror, remote, submodules };
    const repository = {
      folder,
      upstream,
      async push(more) {
        shell(folder, more);
        repository.head = await mirror.fetchBranch(remote, 'main');
      },
    };
    await repository.push('');
    return repository;
  }

  #request({ upstream, head }, policy, folder = mkdtempSync(join(this.dir, 'place-'))) {
    const scratch = join(folder, 'scratch');
    mkdirSync(scratch);
    const place = { folder: join(folder, 'work'), scratch, sandbox: this.sandbox, mirror: upstream.mirror };
    const workspace = new Workspace({ ...place, env: { CONTROL_ISSUE: 'acme/shop#1' } });
    const { checkout } = workspace;
    return { workspace, checkout, upstream, commit: head, branch: 'work', policy: policySchema.parse(policy), signal };
  }

  check(repository, policy, more = {}) {
    return runChecks(this.tools, { ...this.#request(repository, policy), commands: policy.verify ?? [], ...more });
  }

  /** A workspace as an agent finds it. */
  async workspace(repository, policy = {}) {
    const request = this.#request(repository, policy);
    const built = await buildCheckout(this.tools, { ...request, isForAgent: true });
    expect(built.checks.every(({ passed }) => passed) || built).toBe(true);
    return new AgentsWorkspace(request, built);
  }

  /** The same work in a new workspace, as after a crash with the next attempt on another host. */
  async resume(repository, policy, saved) {
    const next = await this.workspace(repository, policy);
    await next.workspace.restoreConversations(saved.folder, signal);
    next.notRestored = await next.workspace.restoreCheckout(saved.folder, repository.upstream, signal);
    return next;
  }
}

class AgentsWorkspace {
  constructor({ workspace, upstream, commit }, built) {
    Object.assign(this, { workspace, upstream, base: commit, built });
  }

  async sh(script) {
    const box = await this.workspace.checkout.open();
    const { exitCode, output } = await runCommand(box, ['bash', '-ec', script], {
      timeoutMs: 60_000,
      maxOutputBytes: 9999,
    });
    if (exitCode !== 0) throw new Error(`${script}\n${output}`);
    return output.trim();
  }

  save() {
    return this.workspace.save(this.base, []);
  }

  async staged(saved) {
    const staging = await Staging.create(
      mkdtempSync(join(this.workspace.checkout.place.scratch, 's-')),
      this.upstream.mirror,
    );
    return { staging, commit: await staging.import(join(saved.folder, TREE_FILE)) };
  }

  /** What the commit would change, as `git diff --name-status` lists it. */
  async changes(saved) {
    const { staging, commit } = await this.staged(saved ?? (await this.save()));
    const listing = await staging.git([
      '-c',
      'core.quotePath=false',
      'diff',
      '--name-status',
      '--no-renames',
      this.base,
      commit,
    ]);
    return listing.split('\n').filter(Boolean);
  }

  /** Takes on a tree alone, as when git has moved the work. */
  async apply(saved) {
    const how = { withSubmodules: true, scratch: this.workspace.checkout.place.scratch };
    await this.workspace.apply(this.base, await fetchContents(this.upstream, await this.staged(saved), how), signal);
  }
}
