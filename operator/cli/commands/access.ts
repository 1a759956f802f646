import { Command } from 'commander';
import { dashboardLink, readOnlyToken } from '../../api/access.ts';
import { findConnection } from '../connection.ts';
import { printJson, printLines } from '../output.ts';

function accessCommand(name: string, description: string, answer: (url: string, token: string) => object): Command {
  return new Command(name)
    .description(description)
    .option('--read-only', 'use the read-only token')
    .option('--json', 'print JSON')
    .addHelpText('after', `\nExample:\n  agent-control ${name} --read-only`)
    .action(async ({ readOnly, json }: { readOnly?: boolean; json?: boolean }, command: Command) => {
      const { url, token } = await findConnection(command);
      const output = answer(url, readOnly ? readOnlyToken(token) : token);
      if (json) printJson(output);
      else printLines(Object.values(output));
    });
}

export function accessCommands(): Command[] {
  const link = (url: string, token: string): object => ({ url: dashboardLink(url, token) });
  return [
    accessCommand('dashboard', "print the dashboard's link, which holds the token", link),
    accessCommand('token', "print the API's token", (_url, token) => ({ token })),
  ];
}
