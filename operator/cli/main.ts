import { Command, CommanderError, Option } from 'commander';
import { messageOf, SetupError } from '../../core/errors.ts';
import { printable } from '../../core/wording/text.ts';
import { OperationError } from '../operations/operation.ts';
import { VERSION } from '../operations/version.ts';
import { accessCommands } from './commands/access.ts';
import { demoCommand } from './commands/demo.ts';
import { doctorCommand } from './commands/doctor.ts';
import { drillCommand } from './commands/drill.ts';
import { initCommand } from './commands/init.ts';
import { localGitHubCommand } from './commands/local-github.ts';
import { mcpCommand } from './commands/mcp.ts';
import { operationCommands } from './commands/operations.ts';
import { serviceCommand } from './commands/service.ts';

const program = new Command('agent-control')
  .description('Label a GitHub Issue, get a verified pull request from an isolated Codex, Pi or Claude Code session.')
  .version(VERSION)
  .addOption(new Option('--config <file>', "the operator's configuration").default('control.yaml'))
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see the options.')
  .addHelpText('after', '\nExample:\n  agent-control demo --once')
  .exitOverride();

for (const command of [
  initCommand(),
  doctorCommand(),
  serviceCommand('start'),
  serviceCommand('worker'),
  serviceCommand('serve'),
  ...operationCommands(),
  ...accessCommands(),
  mcpCommand(),
  demoCommand(),
  localGitHubCommand(),
  drillCommand(),
]) {
  for (const each of [command, ...command.commands]) each.copyInheritedSettings(program);
  program.addCommand(command);
}

function isWrongUsage(error: unknown): boolean {
  return error instanceof SetupError || (error instanceof OperationError && error.statusCode === 400);
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(printable(messageOf(error)));
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = isWrongUsage(error) ? 2 : 1;
}
// Temporal's native threads would keep a finished command alive. The write's callback waits for a slow pipe.
process.stdout.write('', () => process.exit());
