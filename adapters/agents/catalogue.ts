import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { once } from 'es-toolkit';
import { packageFolder } from './package-folder.ts';

export interface ListedRates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** One provider's offer of one model. */
export interface Listing {
  id: string;
  type: string;
  api: string;
  provider: string;
  baseUrl: string;
  cost: ListedRates & { tiers?: (ListedRates & { inputTokensAbove: number })[] };
  contextWindow: number;
  maxTokens: number;
  input: string[];
  inputLimits?: object;
  reasoning: boolean;
  /** Null for an effort that the model does not have. */
  thinkingLevelMap?: Record<string, string | null>;
  compat?: object;
}

const MAKERS = ['openai', 'anthropic'];

/** The chat models in pi-ai's table, which is a JSON file for each provider. */
export const readCatalogue = once(async (): Promise<Listing[]> => {
  const library = packageFolder('@earendil-works/pi-ai', packageFolder('@earendil-works/pi-coding-agent'));
  const folder = join(library, 'dist/providers/data');
  const files = (await readdir(folder)).filter((file) => !file.startsWith('.'));
  const providers: Record<string, Record<string, Listing>>[] = await Promise.all(
    files.map(async (file) => JSON.parse(await readFile(join(folder, file), 'utf8'))),
  );
  return providers
    .flatMap((byApi) => Object.values(byApi).flatMap((models) => Object.values(models)))
    .filter(({ type }) => type === 'chat');
});

export async function listingsOf(model: string): Promise<Listing[]> {
  return (await readCatalogue()).filter(({ id }) => id === model);
}

export function isByMaker({ provider }: Listing): boolean {
  return MAKERS.includes(provider);
}

export function isServedAt({ baseUrl }: Listing, host: string | undefined): boolean {
  return Boolean(host) && URL.parse(baseUrl)?.host === host;
}
