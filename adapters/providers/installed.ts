import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import type { Config } from '../../config/control-schema.ts';
import { conformanceSchema, type Manifest, manifestSchema } from '../../config/provider-files.ts';
import { type Permissions, providerSecrets } from '../../config/providers.ts';
import { hostOf } from '../../config/proxy.ts';
import { type Environment, Secrets } from '../../config/secrets.ts';
import { messageOf } from '../../core/errors.ts';
import { conformanceProblem, type Digests } from '../../core/providers/conformance.ts';
import { type CapabilityName, writes } from '../../core/providers/inventory.ts';
import type { Offer } from '../../core/providers/resolve.ts';
import { formatHost, normalHosts } from '../gateway/host-rules.ts';
import { isWithin, realLocation } from '../sandbox/host-paths.ts';
import { digestImplementation } from './implementation.ts';
import { parseFile, type Target, targetOf } from './target.ts';

/** A provider that control.yaml names, with its manifest as it was when read. */
export type Installed = { name: string; permissions: Permissions } & (
  | { manifest: Manifest; manifestDigest: string }
  | { unreadable: string }
);

export interface Inspection {
  /** Why it cannot be called at all. */
  problem?: string;
  /** Why it may not write. */
  unreviewed?: string | undefined;
  digests?: Digests;
  target?: Target;
}

export async function readInstalled(name: string, permissions: Permissions): Promise<Installed> {
  try {
    const bytes = await readFile(permissions.manifest);
    const manifest = parseFile(basename(permissions.manifest), bytes.toString(), manifestSchema);
    if (manifest.name !== name) throw new Error(`it is the manifest of ${manifest.name}`);
    return { name, permissions, manifest, manifestDigest: hash('sha256', bytes) };
  } catch (error) {
    return { name, permissions, unreadable: `its manifest cannot be used: ${messageOf(error)}` };
  }
}

/** Reads a provider's files, and runs none. With `copy`, what it says holds for the files written there. */
export async function inspect(config: Config, provider: Installed, copy?: string): Promise<Inspection> {
  if ('unreadable' in provider) return { problem: provider.unreadable };
  const { permissions, manifest, manifestDigest } = provider;
  const folder = resolve(dirname(permissions.manifest), manifest.plugin ?? '.');
  const skipped = realLocations([permissions.conformance, ...providerSecrets(config.providers).files]);
  const barred = realLocations([config.data_dir, config.store.path, ...controlsSecrets(config, {}).files()]);
  const implementation = { folder, files: manifest.plugin ? ['.'] : manifest.files, skipped, barred };
  let digests: Digests | undefined;
  try {
    digests = { manifest: manifestDigest, implementation: await digestImplementation(implementation, copy) };
    const target = await targetOf(manifest, copy ?? folder);
    requirePermissions(permissions, manifest, target, barred);
    const unreviewed = manifest.capabilities.effect && (await reviewProblem(provider, digests));
    return { digests, target, unreviewed };
  } catch (error) {
    return { digests, problem: messageOf(error) };
  }
}

export function offerOf(provider: Installed, capability: CapabilityName, inspection: Inspection): Offer {
  const mayWrite = writes(capability) || provider.permissions.allow.effect.length > 0;
  return {
    name: provider.name,
    offered: 'manifest' in provider ? (provider.manifest.capabilities[capability]?.scopes ?? []) : undefined,
    allowed: provider.permissions.allow[capability],
    // Its code has the same credentials whatever it is asked for.
    problem: inspection.problem ?? (mayWrite ? inspection.unreviewed : undefined),
  };
}

/** Control's secrets, without those that it keeps for providers. */
export function controlsSecrets(config: Config, env: Environment): Secrets {
  return new Secrets({ ...config, providers: { ...config.providers, installed: {} } }, env);
}

function realLocations(paths: (string | undefined)[]): string[] {
  return paths.filter((path) => path !== undefined).map((path) => realLocation(path));
}

/** `barred` are Control's own files and folders. */
function requirePermissions(permissions: Permissions, manifest: Manifest, target: Target, barred: string[]): void {
  const permitted = [...permissions.env, ...Object.keys(permissions.env_files)];
  const variables = manifest.env.filter((name) => !permitted.includes(name));
  if (variables.length > 0) throw new Error(`it needs ${variables.join(', ')}, which env and env_files do not grant`);

  for (const [name, file] of Object.entries(permissions.env_files)) {
    if (barred.some((path) => isWithin(realLocation(file), path))) {
      throw new Error(`env_files.${name} is a file of Control's, and a provider gets only credentials of its own`);
    }
  }
  if ('url' in target && target.tokenVariable && !manifest.env.includes(target.tokenVariable)) {
    throw new Error(`its server needs ${target.tokenVariable}, which its manifest does not list in env`);
  }
  const open = normalHosts(permissions.hosts);
  const hosts = hostsOf(manifest, target).filter((host) => !open.includes(host));
  if (hosts.length > 0) throw new Error(`it needs to reach ${hosts.join(', ')}, which hosts does not grant`);
}

export function hostsOf(manifest: Manifest, target: Target): string[] {
  const own = 'url' in target ? [formatHost(hostOf(new URL(target.url)))] : [];
  return [...new Set(normalHosts([...manifest.hosts, ...own]))];
}

async function reviewProblem({ name, permissions }: Installed, digests: Digests): Promise<string | undefined> {
  const { conformance } = permissions;
  if (!conformance) return 'it writes, and has no conformance report';
  try {
    const report = parseFile(basename(conformance), await readFile(conformance, 'utf8'), conformanceSchema);
    return conformanceProblem(name, digests, report);
  } catch (error) {
    return `its conformance report cannot be used: ${messageOf(error)}`;
  }
}
