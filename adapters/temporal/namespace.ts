import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Connection } from '@temporalio/client';
import { messageOf, SetupError } from '../../core/errors.ts';
import { hasStatus, INVALID_ARGUMENT, PERMISSION_DENIED, UNIMPLEMENTED } from './grpc-status.ts';

const SEARCH_ATTRIBUTES = ['Repo', 'Issue', 'Phase', 'Agent'];
const KEYWORD = 2;
const ADD_ATTEMPTS = 10;
// A server's caches can hide a new attribute for up to a minute.
const VISIBLE_WITHIN_MS = 90_000;
const POLL_MS = 50;

/** Returns once Control's search attributes work in the client's namespace. */
export async function registerSearchAttributes(client: Client): Promise<void> {
  try {
    await addMissing(client);
  } catch (error) {
    if (!hasStatus(error, PERMISSION_DENIED, UNIMPLEMENTED)) throw error;
    const missing = await unusable(client);
    if (missing.length === 0) return;
    throw cannotAdd(client, missing, error);
  }
  const deadline = Date.now() + VISIBLE_WITHIN_MS;
  for (let missing = await unusable(client); missing.length > 0; missing = await unusable(client)) {
    if (Date.now() > deadline) throw new SetupError(`Temporal registered ${missing.join(', ')} but cannot search them`);
    await sleep(POLL_MS);
  }
}

async function addMissing(client: Client): Promise<void> {
  const { namespace } = client.options;
  const { operatorService } = client.connection as Connection;
  for (let attempt = 1; ; attempt++) {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const mistyped = SEARCH_ATTRIBUTES.find((name) => (customAttributes[name] ?? KEYWORD) !== KEYWORD);
    if (mistyped) {
      throw new SetupError(
        `The search attribute ${mistyped} in the namespace "${namespace}" is not a Keyword. ` +
          'Set temporal.namespace to a namespace for Control alone.',
      );
    }
    const missing = SEARCH_ATTRIBUTES.filter((name) => !customAttributes[name]);
    try {
      // Singly and in a fixed order, so that racing processes give each name the same column.
      for (const name of missing) {
        await operatorService.addSearchAttributes({ namespace, searchAttributes: { [name]: KEYWORD } });
      }
      return;
    } catch (error) {
      if (hasStatus(error, PERMISSION_DENIED, UNIMPLEMENTED)) throw error;
      if (attempt === ADD_ATTEMPTS) throw cannotAdd(client, missing, error);
      // A lost race has a different status with each kind of database, so look again whatever it was.
      await sleep(Math.random() * POLL_MS * attempt);
    }
  }
}

async function unusable(client: Client): Promise<string[]> {
  const { namespace } = client.options;
  const names: string[] = [];
  for (const name of SEARCH_ATTRIBUTES) {
    try {
      await client.workflowService.countWorkflowExecutions({ namespace, query: `${name} = "none"` });
    } catch (error) {
      if (!hasStatus(error, INVALID_ARGUMENT)) throw error;
      names.push(name);
    }
  }
  return names;
}

function cannotAdd({ options: { namespace } }: Client, names: string[], cause: unknown): SetupError {
  const flags = (flag: (name: string) => string): string => names.map(flag).join(' ');
  return new SetupError(
    `Control cannot add its search attributes to the namespace "${namespace}" (${messageOf(cause)}). ` +
      'Have an administrator run:\n' +
      `  temporal operator search-attribute create --namespace ${namespace} ${flags((name) => `--name ${name} --type Keyword`)}\n` +
      'or, on Temporal Cloud:\n' +
      `  tcld namespace search-attributes add --namespace ${namespace} ${flags((name) => `--search-attribute ${name}=Keyword`)}`,
    { cause },
  );
}
