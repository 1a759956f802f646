import { orderBy } from 'es-toolkit';
import { z } from 'zod';
import type { Issue } from '../model/types.ts';

/** GitHub counts characters, not UTF-16 units. */
function upTo(limit: number): z.ZodString {
  return z.string().refine((text) => [...text].length <= limit, `is too long (maximum is ${limit} characters)`);
}

export const bodyText = upTo(65_536);
export const commentText = bodyText.regex(/\S/, 'cannot be blank');
export const titleText = upTo(256).regex(/\S/, 'cannot be blank');
export const labelName = upTo(50).regex(/\S/, 'cannot be blank');
export const labelNames = z.array(labelName);

export const stateFilter = z.enum(['open', 'closed', 'all']).default('open');
export const direction = z.enum(['asc', 'desc']);
/** As seconds since the epoch. Left out, it lets everything through. */
export const since = z.iso
  .datetime({ offset: true })
  .transform((text) => Math.floor(Date.parse(text) / 1000))
  .default(0);

export const sortKey = z.enum(['created', 'updated']).default('created');

/** Ids break ties, as they grow with time. */
export function sorted<T extends Pick<Issue, 'id' | 'createdAt' | 'updatedAt'>>(
  items: T[],
  { sort, direction: order }: { sort: 'created' | 'updated'; direction: 'asc' | 'desc' },
): T[] {
  return orderBy(items, [sort === 'created' ? 'createdAt' : 'updatedAt', 'id'], [order]);
}
