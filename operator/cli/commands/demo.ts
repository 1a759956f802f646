import { existsSync } from 'node:fs';
import { Command, Option } from 'commander';
import { compact } from 'es-toolkit';
import { AGENT_KINDS, DEFAULT_KIND } from '../../../core/agent-kinds.ts';
import { SetupError } from '../../../core/errors.ts';
import { MODEL_APIS } from '../../../core/model.ts';
import type { LiveOptions } from '../../../simulator/demo/live-scenario.ts';
import type { DemoOptions } from '../../../simulator/demo/run-demo.ts';
import { collect } from '../flags.ts';
import { interruptedOrClosed } from '../interruption.ts';

type Options = Partial<LiveOptions> & {
  config: string;
  graph?: boolean;
  plan?: boolean;
  pullRequest?: boolean;
  live?: boolean;
  once?: boolean;
  json?: boolean;
};

const LIVE_GROUP = 'With --live:';
const MAX_TASK_LENGTH = 65_536;

const EXAMPLES = `
Examples:
  agent-control demo --once
  agent-control demo --agent claude --once
  agent-control demo --graph --once
  agent-control demo --plan --once
  agent-control demo --pull-request --once
  OPENAI_API_KEY=… agent-control demo --live --repo ~/shop --task 'Round totals to whole cents'

Without --live the model is scripted: no key and no configuration is read.`;

export function demoCommand(): Command {
  return new Command('demo')
    .description('take an Issue to a verified pull request, on a local GitHub')
    .option('--agent <name>', `${AGENT_KINDS.join(', ')}; with --live, any agent in the configuration`, (name) =>
      name.toLowerCase(),
    )
    .option('--graph', 'split the Issue between a reader, two writers (Codex and Pi) and a verifier')
    .option('--plan', 'have the agent post a plan, which a maintainer approves before anything is written')
    .option('--pull-request', "repair a person's pull request, in place of an Issue")
    .option('--once', 'exit when the pull request is open, instead of staying up until Ctrl-C')
    .option('--json', 'print {phase, pullRequest, headSha} as JSON; --live adds {patch}')
    .option('--live', 'work on a copy of your repository with your real model, and leave a patch')
    .optionsGroup(LIVE_GROUP)
    .option('--repo <path>', 'your git repository, whose HEAD is copied')
    .option('--task <text>', 'what the agent should do')
    .option('--model <name>', "the model, instead of the agent's own")
    .option('--endpoint-url <url>', 'where the model is served; the key is sent there')
    .addOption(new Option('--api <api>', "the endpoint's API").choices(MODEL_APIS))
    .option('--key-env <name>', 'the environment variable that holds the key')
    .option('--install <command>', "instead of the policy's or the proposed install; repeatable", collect)
    .option('--setup <command>', "instead of the policy's or the proposed setup; repeatable", collect)
    .option('--verify <command>', "instead of the policy's or the proposed checks; repeatable", collect)
    .option('--allow-host <host[:port]>', 'instead of the configured or proposed hosts; repeatable', collect)
    .addHelpText('after', EXAMPLES)
    .action(async (_options, command: Command) => {
      const options = command.optsWithGlobals<Options>();
      const prepare = await (options.live ? live(options, command) : scripted(options, command));
      const { runDemo } = await import('../../../simulator/demo/run-demo.ts');
      await runDemo({ prepare, once: !!options.once, json: !!options.json, signal: interruptedOrClosed() });
    });
}

function storiesIn({ graph, plan, pullRequest }: Options): ('graph' | 'plan' | 'pull-request')[] {
  return compact([graph && 'graph', plan && 'plan', pullRequest && 'pull-request']);
}

async function scripted(options: Options, command: Command): Promise<DemoOptions['prepare']> {
  const { agent = DEFAULT_KIND } = options;
  const [story = 'issue', another] = storiesIn(options);
  if (another) throw new SetupError(`--${story} cannot go with --${another}.`);
  const misplaced = command.options.find(
    (option) => option.helpGroupHeading === LIVE_GROUP && command.getOptionValue(option.attributeName()) !== undefined,
  );
  if (misplaced) throw new SetupError(`${misplaced.long} needs --live.`);
  const kind = AGENT_KINDS.find((each) => each === agent);
  if (!kind) throw new SetupError(`--agent must be one of ${AGENT_KINDS.join(', ')}, not "${agent}".`);
  const { scriptedScenario } = await import('../../../simulator/demo/scripted-scenario.ts');
  return (context) => scriptedScenario(kind, story, context);
}

async function live(options: Options, command: Command): Promise<DemoOptions['prepare']> {
  const { repo, task, config, model } = options;
  const [story] = storiesIn(options);
  if (story) throw new SetupError(`--${story} is for the scripted demo, and cannot go with --live.`);
  if (!repo || !task?.trim()) throw new SetupError('--live needs --repo PATH and --task TEXT.');
  if (task.length > MAX_TASK_LENGTH) throw new SetupError(`--task may have at most ${MAX_TASK_LENGTH} characters.`);
  if (model?.trim() === '') throw new SetupError('--model must not be empty.');
  const isNamed = command.getOptionValueSourceWithGlobals('config') === 'cli';
  const configFile = isNamed || existsSync(config) ? config : undefined;
  const { liveScenario } = await import('../../../simulator/demo/live-scenario.ts');
  return (context) => liveScenario({ ...options, repo, task, configFile }, context);
}
