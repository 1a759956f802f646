import { createSandbox } from '../adapters/sandbox/create-sandbox.ts';
import type { Sandbox, SandboxSettings } from '../adapters/sandbox/sandbox.ts';

/** A sandbox with none of an operator's settings. */
export function plainSandbox(driver: SandboxSettings['driver'] = 'bubblewrap'): Sandbox {
  return createSandbox({ driver, readPaths: [], hiddenPaths: [], path: process.env.PATH ?? '', env: {} });
}
