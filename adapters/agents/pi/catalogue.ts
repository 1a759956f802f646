import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pick, union } from 'es-toolkit';
import { packageFolder } from '../package-folder.ts';

type Entry = Record<string, unknown>;

/** The models' own makers come before those who resell them. */
const MAKERS = ['openai.json', 'anthropic.json'];

const LIMITS = ['contextWindow', 'maxTokens', 'input'];
const REASONING = ['reasoning', 'thinkingLevelMap', 'compat', 'inputLimits'];

/** It holds a JSON file of models for each provider. */
export function catalogueFolder(): string {
  return join(
    packageFolder('@earendil-works/pi-ai', packageFolder('@earendil-works/pi-coding-agent')),
    'dist/providers/data',
  );
}

/**
 * What Pi's catalogue says of a model, as fields for `models.json`; nothing when it does not list the model. Naming a
 * built-in provider would be shorter, but that gives an unlisted model the settings of some other model.
 */
export async function catalogueFields(model: string, api: string): Promise<Entry> {
  const folder = catalogueFolder();
  for (const file of union(MAKERS, await readdir(folder))) {
    const byApi: Record<string, Record<string, Entry>> = JSON.parse(await readFile(join(folder, file), 'utf8'));
    const entry = Object.values(byApi).find((models) => models[`chat:${model}`])?.[`chat:${model}`];
    if (!entry) continue;
    // Reasoning settings hold for one API only, and on the chat API they differ from host to host.
    const portable = entry.api === api && api !== 'openai-completions';
    // The gateway refuses a request that lets the provider fall back to another model.
    const compat = entry.compat && { ...entry.compat, allowedFallbackModels: undefined };
    return pick<Entry, string>({ ...entry, compat }, portable ? [...LIMITS, ...REASONING] : LIMITS);
  }
  return {};
}
