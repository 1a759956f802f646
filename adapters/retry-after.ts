/** How long to wait, from the headers `Retry-After-Ms` and `Retry-After`, which is seconds or a date. */
export function retryDelay(milliseconds: string | null, after: string | null): number | undefined {
  const number = /^\d+(\.\d+)?$/;
  if (milliseconds && number.test(milliseconds)) return Math.ceil(Number(milliseconds));
  if (after && number.test(after)) return Math.ceil(Number(after) * 1000);
  const date = after?.includes(':') ? Date.parse(after) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}
