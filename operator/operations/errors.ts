import { GitHubError } from '../../adapters/github/errors.ts';
import { messageOf, RateLimitError } from '../../core/errors.ts';
import { type Context, OperationError } from './operation.ts';

/** Any failure, with a status, its cause, and no secret. */
export function explained({ redactor }: Context, error: unknown): OperationError {
  if (error instanceof OperationError) return error;
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  const status = error instanceof RateLimitError ? 429 : error instanceof GitHubError ? 502 : 503;
  const lead = (error as Error).name === 'ServiceError' ? 'Temporal does not answer. ' : '';
  return new OperationError(status, redactor.line(`${lead}${messageOf(error)}${cause}`));
}
