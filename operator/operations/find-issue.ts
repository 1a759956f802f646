import type { RepoApi } from '../../adapters/github/client.ts';
import { readRepository } from '../../adapters/github/repository.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { roleId } from '../../core/issue/role.ts';
import { issueName } from '../../core/names.ts';
import { parseIssueName } from './fields.ts';
import { type Context, OperationError } from './operation.ts';

/** The record of an Issue that Control has heard of. Asks nothing of GitHub. */
export async function findRecord(
  { served, records }: Pick<Context, 'served' | 'records'>,
  issue: string,
): Promise<IssueRecord> {
  const { repo = '', number = 0 } = parseIssueName(issue) ?? {};
  const repoId = await served.idOf(repo);
  if (repoId === undefined && !served.lists(repo)) throw notServed(served, repo);
  const record = repoId === undefined ? undefined : await records.find({ repoId, number });
  if (record) return record;
  const name = issueName({ repo, number });
  throw new OperationError(404, `Control has no record of ${name}. Label it, or start it with "run".`);
}

export async function requireServed({ served }: Pick<Context, 'served'>, repo: string): Promise<void> {
  if (!served.lists(repo) && (await served.idOf(repo)) === undefined) throw notServed(served, repo);
}

export function notServed(served: Context['served'], repo: string): OperationError {
  return new OperationError(404, `${repo} is not among the operator's repos: ${served.listed.join(', ')}.`);
}

export interface OpenRepository {
  api: RepoApi;
  repoId: number;
  /** Its current name. */
  repo: string;
}

/** Refuses a repository that the operator has not listed, before asking GitHub. */
export async function openRepository({ served, github }: Context, name: string): Promise<OpenRepository> {
  await requireServed({ served }, name);
  const api = github(name, {});
  const { id: repoId, name: repo } = await readRepository(api);
  const listed = await served.listedName(repoId, name);
  if (!listed) throw notServed(served, name);
  await served.remember(repoId, listed);
  return { api: api.at(repo), repoId, repo };
}

/** Those of its graph, and all that have had a session. */
export function nodesOf({ work, spend }: IssueRecord): string[] {
  const ofGraph = (work.graph?.nodes ?? []).map(({ spec }) => spec.id);
  return [...new Set([...ofGraph, ...spend.flatMap(({ role }) => roleId(role) ?? [])])];
}

export function requireNode(record: IssueRecord, node: string): void {
  const nodes = nodesOf(record);
  if (!nodes.includes(node))
    throw new OperationError(404, `There is no node "${node}". The nodes are: ${nodes.join(', ') || 'none'}.`);
}
