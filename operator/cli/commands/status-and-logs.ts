import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { z } from 'zod';
import { openOwnStore } from '../../../adapters/store/open-store.ts';
import { Records } from '../../../adapters/store/records.ts';
import { ServedRepos } from '../../../adapters/store/served-repos.ts';
import { messageOf } from '../../../core/errors.ts';
import { remoteCall, UnreachableError } from '../../operations/calls.ts';
import { filterFields } from '../../operations/issue-filter.ts';
import { logs } from '../../operations/logs.ts';
import { OperationError, parseInput } from '../../operations/operation.ts';
import { type StatusPage, status, statusAsRecorded } from '../../operations/status.ts';
import { findConnection } from '../connection.ts';
import { printJson, printLines, warn } from '../output.ts';
import { describeIssue, describeIssues, describeOutages } from '../views/issues.ts';
import { describeEvent } from '../views/transcript.ts';

// The two commands that do more than print one answer.

const FOLLOW_EVERY_MS = 400;

export type Input = Record<string, unknown>;
export type Show = (command: Command, input: Input, flags: { json?: boolean; follow?: boolean }) => Promise<void>;

export const showStatus: Show = async (command, input, { json }) => {
  const { url, token, config } = await findConnection(command);
  const page = await remoteCall(url, token)(status, input).catch(async (error: unknown): Promise<StatusPage> => {
    if (!config || !isOutage(error)) throw error;
    warn(`${messageOf(error)}\nThis is what it last recorded.`);
    if (config.store.s3) (await import('../../../adapters/network/configure.ts')).configureNetwork(config.ca_file);
    const store = await openOwnStore(config, warn);
    const context = { store, records: new Records(store, config), served: new ServedRepos(store, config.repos) };
    return statusAsRecorded(context, parseInput(status.input, input));
  });
  const [one] = input.issue ? page.issues : [];
  const isFiltered = Object.keys(filterFields).some((field) => input[field] !== undefined);
  if (json) printJson(one ?? page);
  else printLines([...describeOutages(page), ...(one ? describeIssue(one) : describeIssues(page, isFiltered))]);
};

export const showLogs: Show = async (command, input, { json, follow }) => {
  const { url, token } = await findConnection(command);
  const call = remoteCall(url, token);
  let page = await call(logs, input as z.input<typeof logs.input>);
  if (page.nodes[0] && !input.node)
    warn(`Each node has its own transcript. Add --node with: ${page.nodes.join(', ')}.`);
  else if (!page.events[0] && !json) warn(page.live ? 'The transcript is still empty.' : 'There is no transcript.');
  for (let isDown = false, wasLive = true; ; ) {
    for (const event of page.events) json ? printJson(event) : printLines(describeEvent(event));
    // A session that is stopped writes its last lines just after the run has ended.
    const waits = follow && (page.live || wasLive);
    if (!waits && (!page.more || input.limit)) return;
    wasLive = page.live;
    if (!page.more) await sleep(FOLLOW_EVERY_MS);
    try {
      page = await call(logs, { ...(input as z.input<typeof logs.input>), cursor: page.cursor });
      isDown = false;
    } catch (error) {
      if (!follow || !isOutage(error)) throw error;
      if (!isDown) warn(`${messageOf(error)}\nWaiting for it.`);
      isDown = true;
      page = { ...page, events: [], more: false };
    }
  }
};

function isOutage(error: unknown): boolean {
  return error instanceof UnreachableError || (error instanceof OperationError && error.statusCode === 503);
}
