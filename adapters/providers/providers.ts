import { once } from 'es-toolkit';
import type { Config } from '../../config/control-schema.ts';
import type { Digests } from '../../core/providers/conformance.ts';
import {
  CAPABILITY_NAMES,
  type CapabilityName,
  INVENTORY,
  type ProviderClass,
} from '../../core/providers/inventory.ts';
import { type Observe, type Request, type Resolution, resolveProvider } from '../../core/providers/resolve.ts';
import { type Installed, inspect, offerOf, readInstalled } from './installed.ts';

export interface Listed {
  name: string;
  /** Absent when its manifest cannot be read. */
  class?: ProviderClass | undefined;
  /** Control's own providers have no scopes. */
  capabilities: { name: CapabilityName; offered?: string[] | undefined; allowed?: string[] }[];
  digests?: Digests | undefined;
  problem?: string | undefined;
}

/** Reads the disk afresh, and runs nothing. */
export async function listProviders(config: Config): Promise<Listed[]> {
  const own = CAPABILITY_NAMES.flatMap((capability) =>
    INVENTORY[capability].own.map((each) => ({
      name: each.name,
      class: each.class,
      capabilities: [{ name: capability }],
      problem: each.class === 'native' && !config.providers.native ? 'providers.native is false' : undefined,
    })),
  );
  const added = (await readAll(config)).map(async (provider): Promise<Listed> => {
    const inspection = await inspect(config, provider);
    return {
      name: provider.name,
      class: 'manifest' in provider ? provider.manifest.class : undefined,
      capabilities: CAPABILITY_NAMES.filter((name) => concerns(provider, name)).map((name) => {
        const { offered, allowed } = offerOf(provider, name, inspection);
        return { name, offered, allowed };
      }),
      digests: inspection.digests,
      problem: inspection.problem ?? inspection.unreviewed,
    };
  });
  return [...own, ...(await Promise.all(added))];
}

/** Which provider an operation gets. It too only reads. */
export function chooseProvider(config: Config, request: Request): Promise<Resolution> {
  const read = once(() => readAll(config));
  const observe: Observe = async (providerClass, capability) => {
    // A provider whose manifest cannot be read may be of any class, so none is chosen in its place.
    const members = (await read()).filter((each) => !('manifest' in each) || each.manifest.class === providerClass);
    const offers = members
      .filter((each) => concerns(each, capability))
      .map(async (each) => offerOf(each, capability, await inspect(config, each)));
    return Promise.all(offers);
  };
  return resolveProvider(request, { native: config.providers.native, observe });
}

function readAll(config: Config): Promise<Installed[]> {
  const entries = Object.entries(config.providers.installed);
  return Promise.all(entries.map(([name, permissions]) => readInstalled(name, permissions)));
}

function concerns(provider: Installed, capability: CapabilityName): boolean {
  const isOffered = 'manifest' in provider && provider.manifest.capabilities[capability] !== undefined;
  return isOffered || provider.permissions.allow[capability].length > 0;
}
