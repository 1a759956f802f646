import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { requireInstalled } from '../../adapters/agents/agents.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import type { Sandbox, SandboxSettings } from '../../adapters/sandbox/sandbox.ts';
import { AGENTS, type AgentKind } from '../../core/agent-kinds.ts';
import { SetupError } from '../../core/errors.ts';
import { DEFAULT_MODELS, type ModelApi } from '../../core/model.ts';
import { createRepository } from '../git-repository.ts';
import { startScriptedModel } from '../model/scripted-model.ts';
import { plainSandbox } from '../plain-sandbox.ts';
import { GRAPH_AGENTS, GRAPH_FILES, GRAPH_ISSUE, graphScript } from './graph-sample.ts';
import { SAMPLE_CHECK, SAMPLE_FILES, SAMPLE_ISSUE, SAMPLE_PULL, type SampleStory, sampleScript } from './sample.ts';
import type { DemoContext, ModelChoice, Scenario } from './scenario.ts';

/** The sample repository and a model that reads from a script. It takes no key and no setting from the user. */
export async function scriptedScenario(
  kind: AgentKind,
  story: SampleStory | 'graph',
  context: DemoContext,
): Promise<Scenario> {
  const asGraph = story === 'graph';
  const { dir, progress, signal, cleanup } = context;
  if (asGraph && !GRAPH_AGENTS.includes(kind))
    throw new SetupError(`--graph has its own agents, and cannot go with --agent ${kind}.`);
  requireInstalled(kind);
  progress.line('Control: label an Issue, get a verified pull request', 'bold');
  progress.line(
    'The model is scripted: its replies were written in advance. No key is read and nothing is spent.',
    'yellow',
  );
  const agents = (asGraph ? GRAPH_AGENTS : [kind]).map((each) => AGENTS[each].title).join(', ');
  progress.line(`GitHub is a local stand-in. ${agents}, Temporal, git and the checks are real.`);

  const driver = await usableDriver(context);
  const source = join(dir, 'shop');
  await createRepository(source, asGraph ? GRAPH_FILES : SAMPLE_FILES);
  await showFailingTest(plainSandbox(driver), source, context);
  signal.throwIfAborted();

  const key = `scripted-${randomUUID()}`;
  const model = await startScriptedModel({ key, script: asGraph ? graphScript() : sampleScript(story) });
  cleanup.defer(() => model.close());
  return {
    repo: 'acme/shop',
    source,
    issue: asGraph ? GRAPH_ISSUE : SAMPLE_ISSUE,
    plansFirst: story === 'plan',
    pull: story === 'pull-request' ? SAMPLE_PULL : undefined,
    model: { name: kind, agent: scriptedAgent(kind), endpoint: { url: model.url, api: apiOf(kind) }, key },
    otherAgents: asGraph ? Object.fromEntries(GRAPH_AGENTS.map((each) => [each, scriptedAgent(each)])) : {},
    sandbox: { driver, allow_hosts: [], effect_hosts: [], read_paths: [], env: {}, limits: {}, user_namespaces: false },
  };
}

function scriptedAgent(kind: AgentKind): ModelChoice['agent'] {
  const model = DEFAULT_MODELS[apiOf(kind) === 'anthropic-messages' ? 'anthropic' : 'openai'];
  return { kind, model, endpoint: 'scripted', extensions: [] };
}

function apiOf(kind: AgentKind): ModelApi {
  return AGENTS[kind].apis[0] ?? 'openai-responses';
}

async function usableDriver({ progress, signal }: DemoContext): Promise<SandboxSettings['driver']> {
  const problem = await plainSandbox().problem();
  signal.throwIfAborted();
  if (!problem) return 'bubblewrap';
  progress.line(`\n${problem}`, 'dim');
  progress.line('This demo goes on without a sandbox, as it runs only its own script. Real runs refuse to.', 'yellow');
  return 'none';
}

async function showFailingTest(
  sandbox: Sandbox,
  workspace: string,
  { dir, progress, signal }: DemoContext,
): Promise<void> {
  const home = join(dir, 'home');
  await mkdir(home);
  progress.heading('The sample repository, acme/shop, before the fix');
  progress.step('test', `$ ${SAMPLE_CHECK}`);
  const opened = await sandbox.open({ workspace, home });
  const limits = { timeoutMs: 60_000, maxOutputBytes: 4000, signal };
  const { exitCode, output } = await runCommand(opened, ['/bin/sh', '-c', SAMPLE_CHECK], limits);
  progress.detail(output, 'dim');
  progress.detail(`exit code ${exitCode}`, 'red');
}
