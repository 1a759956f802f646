import { Command, Option } from 'commander';
import { AGENT_KINDS } from '../../../core/agent-kinds.ts';
import { MODEL_APIS } from '../../../core/model.ts';
import type { InitOptions } from '../first-run/init.ts';
import { collect } from '../flags.ts';

const EXAMPLES = `
Examples:
  agent-control init
  GITHUB_TOKEN=… agent-control init --repo acme/shop --save-policy ~/shop
  agent-control init --repo acme/shop --agent claude
  agent-control init --repo acme/shop --app organization --api anthropic-messages

On a terminal and without --repo, it asks. When the configuration exists, plain "init" keeps it, creates the labels
that are missing and proposes the policies again. Nothing is pushed.`;

export function initCommand(): Command {
  return new Command('init')
    .description('write the configuration, create the labels and propose a policy for each repository')
    .option('--repo <owner/name>', 'a repository to serve; repeatable', collect)
    .option('--github-url <url>', "GitHub's API (default: GITHUB_API_URL, or else that of github.com)")
    .option('--allow-host <host[:port]>', 'instead of the proposed registry hosts; repeatable', collect)
    .option('--ca-file <file>', "your company's certificate authority, to trust beside the system's")
    .option('--save-policy <checkout>', 'write the proposed policy into this folder, for you to commit')
    .option('--force', 'replace an existing configuration')
    .option('--json', 'print {config, written, app, allowHosts, policy, repos, next} as JSON')
    .optionsGroup('The model:')
    .addOption(new Option('--agent <name>', 'the default agent').choices(AGENT_KINDS))
    .option('--model <name>', 'the model, as the endpoint names it')
    .option('--endpoint-url <url>', 'where it is served (default: OPENAI_BASE_URL, or else OpenAI or Anthropic)')
    .addOption(new Option('--api <api>', "the endpoint's API").choices(MODEL_APIS))
    .option('--key-env <name>', 'the environment variable that holds the key')
    .addOption(new Option('--keyless', 'the endpoint needs no key').conflicts('keyEnv'))
    .optionsGroup('A GitHub App instead of GITHUB_TOKEN:')
    .addOption(
      new Option('--app <owner>', 'register one in your browser; say what owns the repositories').choices([
        'user',
        'organization',
      ]),
    )
    .option('--webhook-url <url>', 'the public address of /webhooks/github; without it Control polls')
    .option('--callback-port <port>', 'the loopback port that the browser comes back to (default: any free one)')
    .option('--wait <duration>', 'how long to wait for the registration, and for the installation (default: 10m)')
    .addHelpText('after', EXAMPLES)
    .action(async (_options, command: Command) => {
      const { runInit } = await import('../first-run/init.ts');
      await runInit(command.optsWithGlobals<InitOptions>(), process.env);
    });
}
