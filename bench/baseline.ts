// The same clone, sandboxed Codex turn, verification and push, with no Temporal and no GitHub API.
import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { noop } from 'es-toolkit';
import { agentOf } from '../adapters/agents/agents.ts';
import { type Gateway, openGateway } from '../adapters/gateway/gateway.ts';
import { git } from '../adapters/git/git.ts';
import { runCommand } from '../adapters/sandbox/run-command.ts';
import type { OpenSandbox, Sandbox } from '../adapters/sandbox/sandbox.ts';
import { COORDINATOR_RESULT } from '../config/agent-result.ts';
import { MODEL, REPO, SECRETS, VERIFY } from './fixtures.ts';
import type { Testbed } from './testbed.ts';

const COMMAND_LIMITS = { timeoutMs: 600_000, maxOutputBytes: 2000 };

/** A sandbox has no network, so the baseline needs the gateway too. */
export function openUnmeteredGateway(socketDir: string, url: string, allowHosts: string[] = []): Promise<Gateway> {
  const model = {
    endpoint: { url, api: 'openai-responses', key: SECRETS.MODEL_KEY } as const,
    models: new Map([[MODEL, undefined]]),
    account: { charge: noop, limitAt: () => undefined, settle: async () => undefined, isBehind: () => false },
    ...{ onExhausted: noop, onFault: noop, onRejected: noop, onAnswer: noop, onTraffic: noop },
  };
  return openGateway({ socketDir, allowHosts, forbidden: [], model });
}

export interface BaselineWork {
  install?: string;
  verify: string;
  /** Each is verified, committed and pushed. */
  turns: number;
  allowHosts: string[];
}

const ONE_TURN: BaselineWork = { verify: VERIFY, turns: 1, allowHosts: [] };

export async function runBaseline({ dir, github, model }: Testbed, sandbox: Sandbox, work = ONE_TURN): Promise<void> {
  const name = `baseline-${randomUUID()}`;
  const root = join(dir, name);
  const [workspace, home, scratch] = [join(root, 'workspace'), join(root, 'home'), join(root, 'scratch')];
  for (const folder of [home, scratch]) await mkdir(folder, { recursive: true });
  const remote = { token: SECRETS.GITHUB_TOKEN };
  await git(root, ['clone', '--quiet', github.repository(REPO).cloneUrl, workspace], remote);

  const gateway = await openUnmeteredGateway(root, model.url, work.allowHosts);
  try {
    const opened = await sandbox.open({ workspace, home, gateway });
    if (work.install) await run(opened, work.install);
    let conversation: string | undefined;
    for (let turn = 0; turn < work.turns; turn++) {
      conversation = await runTurn(opened, gateway, scratch, conversation);
      await run(opened, work.verify);
      await git(workspace, ['add', '--all']);
      await git(workspace, ['commit', '--quiet', '--message', 'Add a part']);
      await git(workspace, ['push', '--quiet', 'origin', `HEAD:refs/heads/${name}`], remote);
    }
  } finally {
    await gateway.close();
  }
}

/** Returns the conversation, for the next turn to resume. */
async function runTurn(
  opened: OpenSandbox,
  gateway: Gateway,
  scratch: string,
  earlier?: string,
): Promise<string | undefined> {
  let conversation = earlier;
  const end = await agentOf('codex').startTurn({
    sandbox: opened,
    settings: { kind: 'codex', model: MODEL, api: 'openai-responses', extensions: [], trustsRepo: false },
    scratch,
    conversation,
    onConversation: async (id) => {
      conversation = id;
    },
    prompt: () => 'Add a part',
    resultSchema: COORDINATOR_RESULT.schema,
    onEvent: noop,
    onActivity: noop,
    quiet: { periodMs: 60_000, modelIdleMs: gateway.modelIdleMs },
    signal: new AbortController().signal,
  }).end;
  if (end.ended !== 'result') throw new Error(`The baseline's turn failed: ${JSON.stringify(end)}`);
  return conversation;
}

async function run(opened: OpenSandbox, command: string): Promise<void> {
  const { exitCode, output } = await runCommand(opened, ['sh', '-c', command], COMMAND_LIMITS);
  if (exitCode !== 0) throw new Error(`The baseline's "${command}" failed: ${output}`);
}
