import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { difference } from 'es-toolkit';
import { messageOf, SetupError } from '../../core/errors.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import { failedBubblewrap, missingBubblewrap } from './advice.ts';
import { openBubblewrap } from './bubblewrap.ts';
import { Confinement } from './confinement.ts';
import { fingerprintOf } from './fingerprint.ts';
import { findProgram } from './host-paths.ts';
import { type HostView, viewOfHost } from './host-view.ts';
import { runCommand } from './run-command.ts';
import type { OpenSandbox, Sandbox, SandboxSettings, SandboxSpec } from './sandbox.ts';
import { openUnconfined, toolEnvironment } from './unconfined.ts';

const TRIAL = [process.execPath, '--version'];
const TRIAL_LIMITS = { timeoutMs: 30_000, maxOutputBytes: 2000 };

export function createSandbox(given: SandboxSettings): Sandbox {
  const settings = { ...given, hiddenPaths: [...given.hiddenPaths] };
  // Toolchains are looked for only when they change: one is opened for every short git command.
  let view: HostView | undefined;
  let tools: Record<string, string> | undefined;
  let lastFingerprint: string | undefined;
  let confinement: Confinement | undefined;

  async function open(spec: SandboxSpec): Promise<OpenSandbox> {
    if (settings.driver === 'none') {
      tools ??= toolEnvironment(settings);
      return openUnconfined(tools, settings, spec);
    }
    const bwrap = process.platform === 'linux' && findProgram('bwrap', settings.path);
    if (!bwrap) throw new SetupError(missingBubblewrap(process.platform));
    view ??= viewOfHost(settings);
    confinement ??= new Confinement(settings);
    return openBubblewrap({ bwrap, view, confinement }, settings, spec);
  }

  async function problem(): Promise<string | undefined> {
    const folder = await mkdtemp(join(tmpdir(), 'control-sandbox-'));
    try {
      const sandbox = await open({ workspace: folder, home: folder });
      const { exitCode, timedOut, limitMet, output } = await runCommand(sandbox, TRIAL, TRIAL_LIMITS);
      if (exitCode === 0) return undefined;
      if (limitMet) return `A trial command ${stoppedAt(limitMet)}. Raise that limit.`;
      const cause = output.trim() || (timedOut ? 'it did not answer in time' : `exit code ${exitCode}`);
      return settings.driver === 'none' ? `A trial command failed: ${cause}` : failedBubblewrap(cause);
    } catch (error) {
      return messageOf(error);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async function fingerprint(): Promise<string> {
    const current = fingerprintOf(settings);
    if (current !== lastFingerprint) [view, tools] = [undefined, undefined];
    lastFingerprint = current;
    return current;
  }

  function limits(): ReturnType<Sandbox['limits']> {
    if (settings.driver === 'none') return undefined;
    confinement ??= new Confinement(settings);
    return { ...confinement.limits, cgroup: confinement.cgroups !== undefined };
  }

  function hide(paths: string[]): void {
    const added = difference(paths, settings.hiddenPaths);
    settings.hiddenPaths.push(...added);
    if (added.length > 0) view = undefined;
  }

  return { open, hide, problem, fingerprint, limits };
}
