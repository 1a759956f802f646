import { z } from 'zod';
import type { Call, Reply } from './route.ts';

export const pageQuery = z.strictObject({
  page: z.coerce.number().int().min(1).default(1),
  // GitHub quietly gives 100 to a caller who asks for more.
  per_page: z.coerce
    .number()
    .int()
    .min(1)
    .default(30)
    .transform((size) => Math.min(size, 100)),
});

export type PageQuery = z.infer<typeof pageQuery>;

/** The requested page of a list, with a `Link` header to its neighbours. */
export function page<T, Rendered>(
  { url, query }: Call<PageQuery>,
  items: T[],
  render: (item: T) => Rendered,
): Reply & { json: Rendered[] } {
  const { page: current, per_page: size } = query;
  const last = Math.max(1, Math.ceil(items.length / size));
  const neighbours = {
    ...(current < last && { next: current + 1, last }),
    ...(current > 1 && { prev: current - 1, first: 1 }),
  };
  const links = Object.entries(neighbours).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target}>; rel="${relation}"`;
  });
  return {
    json: items.slice((current - 1) * size, current * size).map((item) => render(item)),
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}
