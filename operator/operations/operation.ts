import type { Client } from '@temporalio/client';
import { z } from 'zod';
import type { GitHub } from '../../adapters/github/client.ts';
import { GitHubError } from '../../adapters/github/errors.ts';
import type { MarkdownFilter } from '../../adapters/markdown/markdown-filter.ts';
import type { FolderIndex } from '../../adapters/store/folder-index.ts';
import type { Records } from '../../adapters/store/records.ts';
import type { ServedRepos } from '../../adapters/store/served-repos.ts';
import type { Store } from '../../adapters/store/store.ts';
import type { Config } from '../../config/control-schema.ts';
import { messageOf, RateLimitError } from '../../core/errors.ts';
import type { Redactor } from '../../core/redactor.ts';
import type { Tally } from '../../core/stats.ts';
import type { IssueStatuses } from './issue-statuses.ts';

/** What operations work with. */
export interface Context {
  config: Config;
  temporal: Client;
  temporalUiUrl: string | undefined;
  store: Store;
  records: Records;
  served: ServedRepos;
  statuses: IssueStatuses;
  tallies: FolderIndex<Tally>;
  markdown: MarkdownFilter;
  /** Of the operations that only read, `diff` alone may use it. */
  github: GitHub;
  redactor: Redactor;
}

export type Scope = 'read' | 'write';

/** One thing that an operator can do. Its route, its MCP tool and its command are all derived from this. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  summary: string;
  scope: Scope;
  input: Input;
  output: Output;
  /** The fields that the command takes by position. The others are flags. */
  positional?: string[];
  /** The command takes a file's name for this field, and passes its contents. */
  fromFile?: string;
  /** Its handler uses nothing of the context but the configuration, so the command needs no running Control. */
  standalone?: boolean;
  /** A read whose input is too long for a URL. */
  posts?: boolean;
  /** What follows the command's name. */
  example: string;
  /** Offers it over MCP, with these hints. */
  tool?: { destructive?: boolean; idempotent?: boolean };
  /** Whether the command exits 1 on this answer. */
  isFailure?(output: z.output<Output>): boolean;
  /** `by` names the caller, for the record and the Issue. */
  handle(context: Context, input: z.output<Input>, by: string): Promise<z.output<Output>>;
}

export function operation<Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

/** Runs an operation, here or through the API. */
export type Call = <Input extends z.ZodObject, Output extends z.ZodObject>(
  operation: Operation<Input, Output>,
  input: z.input<Input>,
) => Promise<z.output<Output>>;

/** A request that cannot be carried out. The status is HTTP's, and the message says what to do. */
export class OperationError extends Error {
  override name = 'OperationError';
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean));
  throw new OperationError(400, problems.map((problem) => problem.join(': ')).join('; '));
}

/** Any failure, with a status, its cause, and no secret. */
export function explained({ redactor }: Context, error: unknown): OperationError {
  if (error instanceof OperationError) return error;
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  const status = error instanceof RateLimitError ? 429 : error instanceof GitHubError ? 502 : 503;
  const lead = (error as Error).name === 'ServiceError' ? 'Temporal does not answer. ' : '';
  return new OperationError(status, redactor.line(`${lead}${messageOf(error)}${cause}`));
}
