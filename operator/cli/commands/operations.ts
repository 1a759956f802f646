import { readFile } from 'node:fs/promises';
import { Command, Option } from 'commander';
import { kebabCase } from 'es-toolkit';
import { z } from 'zod';
import { loadConfig } from '../../../config/load-config.ts';
import { messageOf, SetupError } from '../../../core/errors.ts';
import { temporalLink } from '../../api/access.ts';
import { remoteCall } from '../../operations/calls.ts';
import { OPERATIONS } from '../../operations/catalogue.ts';
import { diff } from '../../operations/diff.ts';
import { flagField } from '../../operations/fields.ts';
import { logs } from '../../operations/logs.ts';
import { type Context, type Operation, parseInput } from '../../operations/operation.ts';
import { about } from '../../operations/overview.ts';
import { status } from '../../operations/status.ts';
import { findConnection } from '../connection.ts';
import { printJson, printLines, warn } from '../output.ts';
import { describeDiff, notesOnDiff } from '../views/change.ts';
import { describe } from '../views/views.ts';
import { type Input, type Show, showLogs, showStatus } from './status-and-logs.ts';

const GROUPS = {
  outcome: 'check an outcome plan, and show or record its evidence',
  providers: 'list the providers that review changes, observe outcomes or act outside the repository',
};

const SPECIAL_OUTPUTS = new Map<Operation, Show>([
  [status, showStatus],
  [logs, showLogs],
  [diff, showDiff],
  [about, showAbout],
]);

/** A command for each operation in the catalogue. One with two words is a subcommand. */
export function operationCommands(): Command[] {
  const groups = Object.entries(GROUPS).map(([name, description]) => {
    const members = OPERATIONS.filter((operation) => operation.name.startsWith(`${name} `));
    const group = new Command(name).description(description).addHelpText('after', examplesOf(members));
    for (const member of members) group.addCommand(commandFor(member));
    return group;
  });
  return [...OPERATIONS.filter(({ name }) => !name.includes(' ')).map(commandFor), ...groups];
}

function examplesOf(operations: Operation[]): string {
  return ['\nExample:', ...operations.map(({ name, example }) => `  agent-control ${name} ${example}`)].join('\n');
}

function commandFor(operation: Operation): Command {
  const { name, summary, input, positional = [], fromFile } = operation;
  const command = new Command(name.split(' ').at(-1)).description(summary);
  const fields = input.shape as Record<string, z.ZodType>;
  const isOptional = (field: string): boolean => fields[field]?.safeParse(undefined).success ?? false;
  for (const field of positional) {
    const shown = field === fromFile ? 'file' : field;
    command.argument(isOptional(field) ? `[${shown}]` : `<${shown}>`, fields[field]?.description);
  }
  for (const [field, schema] of Object.entries(fields)) {
    if (positional.includes(field)) continue;
    const isFlag = schema instanceof z.ZodOptional && schema.unwrap() === flagField;
    command.addOption(
      new Option(`--${kebabCase(field)}${isFlag ? '' : ' <value>'}`, schema.description).makeOptionMandatory(
        !isOptional(field),
      ),
    );
  }
  if (operation === logs) command.option('-f, --follow', 'keep printing until the run has ended');
  const show = SPECIAL_OUTPUTS.get(operation) ?? showAnswerOf(operation);
  return command
    .option('--json', 'print JSON')
    .addHelpText('after', examplesOf([operation]))
    .action(async () => {
      const { json, follow, ...flags } = command.opts();
      const given: Input = {
        ...flags,
        ...Object.fromEntries(positional.map((field, at) => [field, command.args[at]])),
      };
      if (fromFile) given[fromFile] = await readNamedFile(String(given[fromFile]));
      parseInput(input, given);
      // A reader that has seen enough, such as `head`, closes the pipe.
      process.stdout.on('error', () => process.exit());
      await show(command, given, { json, follow });
    });
}

function readNamedFile(file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: unknown) => {
    throw new SetupError(`Cannot read ${file}: ${messageOf(error)}`);
  });
}

/** The API never returns a token, so the link gets the one that the caller already has. */
async function showAbout(command: Command, _input: Input, { json }: { json?: boolean }): Promise<void> {
  const { url, token } = await findConnection(command);
  const output = await remoteCall(url, token)(about, {});
  if (json) return printJson(output);
  const { workflowsUrl: page, workflowsTakeToken } = output;
  printLines(
    describe(about, { ...output, workflowsUrl: page && workflowsTakeToken ? temporalLink(page, token) : page }),
  );
}

/** Only the patch goes to standard output, so that it can be piped. */
async function showDiff(command: Command, input: Input, { json }: { json?: boolean }): Promise<void> {
  const { url, token } = await findConnection(command);
  const output = await remoteCall(url, token)(diff, input as z.input<typeof diff.input>);
  if (json) return printJson(output);
  for (const note of notesOnDiff(output)) warn(note);
  printLines(describeDiff(output));
}

function showAnswerOf(operation: Operation): Show {
  return async (command, input, { json }) => {
    const output = await answerOf(operation, command, input);
    if (json) printJson(output);
    else printLines(describe(operation, output));
    if (operation.isFailure?.(output)) process.exitCode = 1;
  };
}

async function answerOf(operation: Operation, command: Command, input: Input): Promise<Input> {
  if (operation.standalone && (operation.fromFile || !process.env.CONTROL_API_URL)) {
    const config = operation.fromFile ? undefined : await loadConfig(command.optsWithGlobals().config);
    return operation.handle({ config } as Context, parseInput(operation.input, input), '');
  }
  const { url, token } = await findConnection(command);
  return remoteCall(url, token)(operation, input);
}
