import { Command } from 'commander';
import type { DoctorOptions } from '../first-run/doctor.ts';

const EXAMPLE = `
Example:
  GITHUB_TOKEN=… OPENAI_API_KEY=… agent-control doctor

It checks out each repository, and runs its install, setup, services and verify in the sandbox.
It changes nothing, and makes one tiny model call for each agent.
It exits 1 if a check fails, and 2 if the configuration does not load.`;

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check the machine, the model endpoints, GitHub and each repository, and say how to fix what fails')
    .option('--json', 'print {ok, checks: [{name, status, detail, fix}]} as JSON')
    .option('--quick', 'do not check out the repositories or run their commands')
    .addHelpText('after', EXAMPLE)
    .action(async (_options, command: Command) => {
      const { runDoctor } = await import('../first-run/doctor.ts');
      await runDoctor(command.optsWithGlobals<DoctorOptions>(), process.env);
    });
}
