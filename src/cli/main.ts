import { Command, CommanderError, Option } from 'commander';
import { messageOf, SetupError } from '../core/errors.ts';
import { printable } from '../core/wording/text.ts';
import { demoCommand } from './commands/demo.ts';
import { drillCommand } from './commands/drill.ts';
import { localGitHubCommand } from './commands/local-github.ts';
import { serviceCommand } from './commands/service.ts';

const program = new Command('agent-control')
  .description('Label a GitHub Issue, get a verified pull request from an isolated Codex or Pi session.')
  .addOption(new Option('--config <file>', "the operator's configuration").default('control.yaml'))
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see the options.')
  .addHelpText('after', '\nExample:\n  agent-control demo --once')
  .exitOverride();

for (const command of [
  serviceCommand('start'),
  serviceCommand('worker'),
  serviceCommand('serve'),
  demoCommand(),
  localGitHubCommand(),
  drillCommand(),
]) {
  program.addCommand(command.copyInheritedSettings(program));
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(printable(messageOf(error)));
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = error instanceof SetupError ? 2 : 1;
}
// Temporal's native threads would keep a finished command alive. The write's callback waits for a slow pipe.
process.stdout.write('', () => process.exit());
