import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { kebabCase } from 'es-toolkit';
import type { z } from 'zod';
import { openStore, storeLocation } from '../../adapters/store/open-store.ts';
import { Records } from '../../adapters/store/records.ts';
import { ServedRepos } from '../../adapters/store/served-repos.ts';
import { messageOf } from '../../core/errors.ts';
import { remoteCall, UnreachableError } from '../../operations/calls.ts';
import { OPERATIONS } from '../../operations/catalogue.ts';
import { logs } from '../../operations/logs.ts';
import { type Operation, OperationError, parseInput } from '../../operations/operation.ts';
import { type StatusPage, status, statusAsRecorded } from '../../operations/status.ts';
import { type Connection, findConnection } from '../connection.ts';
import { printJson, printLines, warn } from '../output.ts';
import { describeIssue, describeIssues } from '../views/issues.ts';
import { describeEvent } from '../views/transcript.ts';
import { describe } from '../views/views.ts';

const FOLLOW_EVERY_MS = 400;

type Input = Record<string, unknown>;
type Show = (connection: Connection, input: Input, flags: { json?: boolean; follow?: boolean }) => Promise<void>;

/** A command for each operation in the catalogue. */
export function operationCommands(): Command[] {
  return OPERATIONS.map((operation) => {
    if (operation === status) return commandFor(operation, showStatus);
    if (operation === logs)
      return commandFor(operation, showLogs).option('-f, --follow', 'keep printing until the run has ended');
    return commandFor(operation, async ({ url, token }, input, { json }) => {
      const output = await remoteCall(url, token)(operation, input);
      if (json) printJson(output);
      else printLines(describe(operation, output));
    });
  });
}

function commandFor({ name, summary, input, positional = [], example }: Operation, show: Show): Command {
  const command = new Command(name).description(summary);
  const fields = input.shape as Record<string, z.ZodType>;
  const isOptional = (field: string): boolean => fields[field]?.safeParse(undefined).success ?? false;
  for (const field of positional)
    command.argument(isOptional(field) ? `[${field}]` : `<${field}>`, fields[field]?.description);
  for (const [field, { description }] of Object.entries(fields)) {
    if (positional.includes(field)) continue;
    command.addOption(new Option(`--${kebabCase(field)} <value>`, description).makeOptionMandatory(!isOptional(field)));
  }
  return command
    .option('--json', 'print JSON')
    .addHelpText('after', `\nExample:\n  agent-control ${name} ${example}`)
    .action(async () => {
      const { json, follow, ...flags } = command.opts();
      const given = { ...flags, ...Object.fromEntries(positional.map((field, at) => [field, command.args[at]])) };
      parseInput(input, given);
      // A reader that has seen enough, such as `head`, closes the pipe.
      process.stdout.on('error', () => process.exit());
      await show(await findConnection(command), given, { json, follow });
    });
}

const showStatus: Show = async ({ url, token, config }, input, { json }) => {
  const page = await remoteCall(url, token)(status, input).catch(async (error: unknown): Promise<StatusPage> => {
    if (!config || !isOutage(error)) throw error;
    warn(`${messageOf(error)}\nThis is what it last recorded.`);
    const store = await openStore(storeLocation(config));
    const context = { store, records: new Records(store), served: new ServedRepos(store, config.repos) };
    return statusAsRecorded(context, parseInput(status.input, input));
  });
  const [one] = input.issue ? page.issues : [];
  if (json) printJson(one ?? page);
  else printLines(one ? describeIssue(one) : describeIssues(page));
};

const showLogs: Show = async ({ url, token }, input, { json, follow }) => {
  const call = remoteCall(url, token);
  let page = await call(logs, input as z.input<typeof logs.input>);
  if (page.nodes[0] && !input.node)
    warn(`Each node has its own transcript. Add --node with: ${page.nodes.join(', ')}.`);
  else if (!page.events[0] && !json) warn(page.live ? 'The agent has said nothing yet.' : 'There is no transcript.');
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
