import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { hasStatus } from './errors.ts';
import { parseReply } from './transport.ts';

const CACHE_CHARACTERS = 32 * 1024 * 1024;

const RECENT_MS = 60_000;

export interface Page {
  etag: string | undefined;
  /** Only the fields that the schema keeps, so the cache stays small. */
  json: string;
  next: string | undefined;
}

type Get = (conditions: object) => Promise<{ data: unknown; headers: { etag?: string; link?: string } }>;

/**
 * What GitHub last answered, so that every read can be conditional. A 304 costs no quota. An ETag holds only for the
 * token that got it, so an App pays for each page once more after a renewal.
 */
export class PageCache {
  readonly #pages = new LRUCache<string, Page & { at: number }>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (page, key) => page.json.length + key.length,
  });
  readonly #schemaIds = new Map<z.ZodType, number>();

  /** An answer of the last minute for which `isEnough` holds is not asked for again. */
  async read(
    url: string,
    schema: z.ZodType,
    get: Get,
    isEnough?: (json: string) => boolean,
  ): Promise<Page & { cached: boolean }> {
    if (!this.#schemaIds.has(schema)) this.#schemaIds.set(schema, this.#schemaIds.size);
    const key = `${this.#schemaIds.get(schema)} ${url}`;
    const known = this.#pages.get(key);
    const at = Date.now();
    if (known && at - known.at < RECENT_MS && isEnough?.(known.json)) return { ...known, cached: true };
    try {
      const { data, headers } = await get(known?.etag ? { 'if-none-match': known.etag } : {});
      const json = JSON.stringify(parseReply(schema, data, `GET ${new URL(url).pathname}`));
      const page = { etag: headers.etag, json, next: /<([^>]+)>;\s*rel="next"/.exec(headers.link ?? '')?.[1] };
      this.#pages.set(key, { ...page, at });
      return { ...page, cached: false };
    } catch (error) {
      if (!known || !hasStatus(error, 304)) throw error;
      known.at = at;
      return { ...known, cached: true };
    }
  }
}
