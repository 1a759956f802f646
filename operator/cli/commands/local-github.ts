import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { SetupError } from '../../../core/errors.ts';
import type { Permission } from '../../../simulator/github/local-github.ts';
import type { ScriptedModel } from '../../../simulator/model/scripted-model.ts';
import { collect, wholeNumber } from '../flags.ts';

interface Options {
  port?: string;
  repo?: string[];
  user?: string[];
  webhook?: string;
  secret?: string;
  sample?: boolean;
  modelPort?: string;
  json?: boolean;
}

const MAX_PORT = 65_535;

const EXAMPLE = `
Examples:
  $ agent-control local-github --port 7400 --repo acme/shop=./shop --user maintainer:admin --user visitor:none
  $ agent-control local-github --port 7400 --sample --user maintainer:admin --model-port 7401

A user's token is token-LOGIN. REST is at /, GraphQL at /graphql, git at /OWNER/NAME.git.
Nothing is kept once it stops.`;

export function localGitHubCommand(): Command {
  return new Command('local-github')
    .description('run a stand-in for GitHub on 127.0.0.1, until interrupted')
    .option('--port <N>', 'the port to listen on (default: any free one)')
    .option('--repo <OWNER/NAME=PATH>', 'a repository, copied from the git repository at PATH; repeatable', collect)
    .option(
      '--user <LOGIN:PERMISSION>',
      'a user with admin, maintain, write, triage, read or none; repeatable',
      collect,
    )
    .option('--webhook <URL>', 'where to send webhooks; needs --secret')
    .option('--secret <S>', 'the secret that signs webhooks')
    .option('--sample', 'serve acme/shop, a small project whose test fails')
    .option('--model-port <N>', 'also run a scripted model that fixes the sample; its key is "scripted-key"')
    .option('--json', 'print {url} as JSON; --model-port adds {modelUrl}')
    .addHelpText('after', EXAMPLE)
    .action(run);
}

function parsePairs(values: string[] | undefined, flag: string, form: string, separator: string): [string, string][] {
  if (!values) throw new SetupError(`Give at least one ${flag} ${form}`);
  const seen = new Set<string>();
  return values.map((value) => {
    const [name = '', ...rest] = value.split(separator);
    const detail = rest.join(separator);
    if (!name || !detail) throw new SetupError(`${flag} must read ${form}, not "${value}"`);
    if (seen.has(name.toLowerCase())) throw new SetupError(`${flag} names ${name} twice`);
    seen.add(name.toLowerCase());
    return [name, detail];
  });
}

function parseWebhook({ webhook: url, secret }: Options): { url: string; secret: string } | undefined {
  if (url === undefined && secret === undefined) return undefined;
  if (!url || !secret) throw new SetupError('--webhook and --secret go together: give both or neither');
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    throw new SetupError(`--webhook must be an http or https URL, not "${url}"`);
  }
  return { url, secret };
}

async function run(options: Options): Promise<void> {
  const port = wholeNumber('--port', options.port ?? '0', 0, MAX_PORT);
  const modelPort =
    options.modelPort === undefined ? undefined : wholeNumber('--model-port', options.modelPort, 0, MAX_PORT);
  if (modelPort !== undefined && !options.sample) throw new SetupError('--model-port needs --sample');
  const repos = parsePairs(options.repo ?? (options.sample ? [] : undefined), '--repo', 'OWNER/NAME=PATH', '=');
  const users = parsePairs(options.user, '--user', 'LOGIN:PERMISSION', ':');
  const webhook = parseWebhook(options);
  const { startLocalGitHub } = await import('../../../simulator/github/local-github.ts');
  const { addSample, startSampleModel } = await import('../../../simulator/github/sample.ts');

  const dir = await mkdtemp(join(tmpdir(), 'local-github-'));
  const { promise: interrupted, resolve: interrupt } = Promise.withResolvers<unknown>();
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  let model: ScriptedModel | undefined;
  try {
    if (modelPort !== undefined) model = await startSampleModel(modelPort);
    const github = await startLocalGitHub({
      dir,
      port,
      // A script that waits for the port must find everything in place once it is answered.
      async prepare(starting) {
        for (const [login, permission] of users) starting.addUser(login, permission as Permission);
        for (const [name, path] of repos) await starting.addRepository(name, path);
        if (options.sample) await addSample(starting, join(dir, 'sample'));
        starting.setWebhook(webhook);
      },
    });
    const { url } = github;
    const message = `The local GitHub is at ${url}${model ? `, and the scripted model at ${model.url}` : ''}`;
    process.stdout.write(`${options.json ? JSON.stringify({ url, modelUrl: model?.url }) : message}\n`);
    await interrupted;
    await github.close();
  } finally {
    await model?.close();
    await rm(dir, { recursive: true, force: true });
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
