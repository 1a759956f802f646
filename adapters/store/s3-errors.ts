const NETWORK = /^(ECONN|EHOST|ENET|ENOTFOUND$|EAI_AGAIN$|EPIPE$|ETIMEDOUT$|ERR_PROXY_TUNNEL$)/;
const TRY_LATER = ['TimeoutError', 'AbortError', 'RequestTimeout'];

/** Whether the S3 server gave no answer, or one that says to try later. Loads nothing of the AWS SDK. */
export function isTransient(error: unknown): boolean {
  const { name = '', code = '' } = error as { name?: string; code?: string };
  const status = statusOf(error) ?? 0;
  return TRY_LATER.includes(name) || NETWORK.test(code) || status === 429 || (status >= 500 && status !== 501);
}

/** Whether it answered, and would answer the same again. */
export function isRefusal(error: unknown): boolean {
  return statusOf(error) !== undefined && !isTransient(error);
}

export function isDenied(error: unknown): boolean {
  return (error as Error).name === 'AccessDenied';
}

function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
}
