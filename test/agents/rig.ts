import { execFileSync } from 'node:child_process';
import { cpSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentOf } from '../../adapters/agents/agents.ts';
import { openGateway } from '../../adapters/gateway/gateway.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { AGENTS } from '../../core/agent-kinds.ts';
import { DEFAULT_MODELS } from '../../core/model.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';

export const DONE = { status: 'done', summary: 'Fixed the total', question: null };

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export function writeTree(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export const never = () => new Promise(() => undefined);

export function steps(...replies) {
  return ({ step }) => replies[step];
}

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export function usualModelOf(kind) {
  const [api] = AGENTS[kind].apis;
  return { api, model: DEFAULT_MODELS[api === 'anthropic-messages' ? 'anthropic' : 'openai'] };
}

/** A real agent in a real sandbox, behind a real gateway to a scripted model. */
export async function openRig(kind, script, { driver = 'bubblewrap', quietMs = 60_000, ...overrides } = {}) {
  const agent = agentOf(kind);
  const settings = { kind, ...usualModelOf(kind), extensions: [], trustsRepo: false, ...overrides };
  const root = mkdtempSync(join(tmpdir(), 'agents-'));
  cleanUps.push(() => rmSync(root, { recursive: true, force: true }));
  const model = await startScriptedModel({ key: 'key', script });
  cleanUps.push(() => model.close());
  const ignore = () => undefined;
  const gateway = await openGateway({
    socketDir: root,
    allowHosts: [],
    forbidden: [],
    model: {
      endpoint: { url: model.url, api: settings.api, key: 'key' },
      models: new Map([settings.model, ...(settings.extra_models ?? [])].map((name) => [name, undefined])),
      account: { charge: ignore, limitAt: ignore, settle: async () => undefined, isBehind: () => false },
      onExhausted: ignore,
      onFault: ignore,
      onRejected: ignore,
      onAnswer: ignore,
      onTraffic: ignore,
    },
  });
  cleanUps.push(() => gateway.close());
  const sandbox = createSandbox({
    driver,
    readPaths: [],
    hiddenPaths: [],
    path: process.env.PATH,
    env: { SHOP_MODE: 'test' },
  });

  async function newHost() {
    const host = mkdtempSync(join(root, 'host-'));
    const [workspace, home, scratch] = ['workspace', 'home', 'scratch'].map((name) => join(host, name));
    for (const folder of [workspace, home, scratch]) mkdirSync(folder);
    execFileSync('git', ['init', '--quiet', workspace]);
    return { workspace, home, scratch, box: await sandbox.open({ workspace, home, gateway }) };
  }

  function conversationFile() {
    const files = globSync(join(rig.home, agent.conversationPaths[0], '**/*.jsonl'));
    expect(files).toHaveLength(1);
    return files[0];
  }

  const rig = {
    root,
    sandbox,
    model,
    settings,
    ...(await newHost()),
    tokens: () => gateway.tokens(),
    refusedHosts: () => gateway.refusedHosts(),
    /** Carries over nothing but the conversation. */
    async moveHost() {
      const next = await newHost();
      for (const path of agent.conversationPaths)
        cpSync(join(rig.home, path), join(next.home, path), { recursive: true });
      rmSync(join(rig.home, '..'), { recursive: true });
      Object.assign(rig, next);
    },
    conversationText: () => readFileSync(conversationFile(), 'utf8'),
    editConversation: (edit) => writeFileSync(conversationFile(), edit(rig.conversationText())),
    start(request = {}) {
      const stop = new AbortController();
      const seen = { events: [], activity: 0, conversation: undefined, abort: () => stop.abort() };
      const turn = agent.startTurn({
        sandbox: rig.box,
        settings,
        scratch: rig.scratch,
        conversation: undefined,
        onConversation: async (id) => {
          seen.conversation = id;
        },
        prompt: (resumed) => (resumed ? 'Go on' : 'Start'),
        resultSchema: COORDINATOR_RESULT.schema,
        onEvent: (event) => seen.events.push(event),
        onActivity: () => seen.activity++,
        quiet: { periodMs: quietMs, modelIdleMs: gateway.modelIdleMs },
        signal: stop.signal,
        ...request,
      });
      cleanUps.push(() => Promise.allSettled([stop.abort(), turn.end]));
      return Object.assign(seen, turn);
    },
  };
  return rig;
}
