import { JSONRPCClient, JSONRPCErrorCode, type JSONRPCResponse } from 'json-rpc-2.0';
import { z } from 'zod';
import type { Image } from '../../../core/issue/conversation.ts';
import type { TurnEnd, TurnRequest } from '../agent.ts';
import type { Protocol, TurnChannel } from '../protocol.ts';
import { eventAtEnd, eventAtStart, type Item, itemNotification, turnNotification } from './notifications.ts';
import { askForResult, RESULT_MISSING, resultOf, strict } from './result.ts';

const envelope = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.string().optional(),
  params: z.unknown().optional(),
});

const openedThread = z.object({ thread: z.object({ id: z.string(), preview: z.string() }) });

const listedSkills = z.object({
  data: z.array(z.object({ skills: z.array(z.object({ path: z.string(), scope: z.string() })) })),
});

/** Speaks the JSON-RPC of `codex app-server` for one turn. Unless the endpoint `takesSchema`, the prompt holds it. */
export function connectAppServer(
  channel: TurnChannel,
  { conversation, settings, sandbox, resultSchema, review }: TurnRequest,
  takesSchema: boolean,
): Protocol {
  const rpc = new JSONRPCClient((message) => channel.send(message));
  let threadId: string | undefined;
  let turnId: string | undefined;
  let finalMessage: string | undefined;
  let mayRemind = !takesSchema;

  async function startTurn(text: string, images: Image[]): Promise<void> {
    const input = inputOf(takesSchema ? text : `${text}\n\n${askForResult(resultSchema)}`, images);
    await rpc.request('turn/start', { threadId, input, outputSchema: takesSchema ? strict(resultSchema) : undefined });
  }

  function onCompleted(): void {
    const end: TurnEnd = review ? { ended: 'result', value: finalMessage } : resultOf(finalMessage);
    if (end.ended === 'failure' && mayRemind) startTurn(RESULT_MISSING, []).catch(() => channel.finish(end));
    else channel.finish(end);
    mayRemind = false;
  }

  function onNotification(method: string, params: unknown): void {
    if (method === 'turn/completed') {
      const { threadId: from, turn } = turnNotification.parse(params);
      if (from !== threadId) return;
      const reason = turn.error?.message ?? `its turn ended as ${turn.status}`;
      if (turn.status !== 'completed') channel.finish({ ended: 'failure', reason });
      else onCompleted();
    } else if (method === 'item/started' || method === 'item/completed') {
      const { item, ...from } = itemNotification.parse(params);
      if (!item) return;
      const event = method === 'item/started' ? eventAtStart(item) : eventAtEnd(item);
      if (event) channel.emit(event);
      // Sub-agents show in the transcript, but do not speak for the turn.
      if (method === 'item/completed' && from.threadId === threadId) onOwnItem(item, from.turnId);
    }
  }

  function onOwnItem(item: Item, turn: string): void {
    turnId = turn;
    if (item.type === 'userMessage') channel.noteMessage(item.content.map(({ text }) => text).join(''));
    if (item.type === 'agentMessage' && item.delivery !== 'async' && item.phase !== 'commentary') {
      finalMessage = item.text;
    }
  }

  /** Codex loads a repository's skills even when it does not trust it, so each is turned off. */
  async function withoutRepoSkills(): Promise<object> {
    const { data } = listedSkills.parse(await rpc.request('skills/list', {}));
    const unwanted = data.flatMap(({ skills }) => skills).filter(({ scope }) => scope === 'repo');
    return { 'skills.config': unwanted.map(({ path }) => ({ path, enabled: false })) };
  }

  /**
   * Undefined when Codex refuses: the conversation's file is missing or damaged, and would be on every later try too.
   * A Codex that has died cannot start a new thread either, so the conversation is kept then.
   */
  async function resume(id: string, config: object): Promise<unknown> {
    const params = { threadId: id, cwd: sandbox.workspace, model: settings.model, excludeTurns: true, config };
    return rpc.request('thread/resume', params).then(undefined, () => undefined);
  }

  return {
    receive(message) {
      const { id, method, params } = envelope.parse(message);
      if (method === undefined) rpc.receive(message as JSONRPCResponse);
      else if (id === undefined) onNotification(method, params);
      // Codex takes an error as a refusal and goes on. With no answer it would wait for ever.
      else
        channel.send({ id, error: { code: JSONRPCErrorCode.MethodNotFound, message: `Nobody can answer ${method}` } });
    },
    async open() {
      await rpc.request('initialize', { clientInfo: { name: 'agent-control', version: '1' } });
      rpc.notify('initialized', undefined);
      const config = {
        // Nobody is there to approve a hook, and only a listed plugin's or a trusted repository's load.
        bypass_hook_trust: true,
        // Turned on for the whole process, this would also fetch OpenAI's catalogue of plugins.
        'features.plugins': Boolean(settings.plugins?.length),
        ...(!settings.trustsRepo && (await withoutRepoSkills())),
      };
      const earlier = conversation === undefined ? undefined : await resume(conversation, config);
      // With a `cwd`, thread/start would trust the repository and load its .codex/config.toml.
      const { thread } = openedThread.parse(earlier ?? (await rpc.request('thread/start', { config })));
      threadId = thread.id;
      // The preview is the start of the first user message.
      return { id: thread.id, resumed: thread.preview !== '' };
    },
    async prompt(text, images) {
      if (review) await rpc.request('review/start', { threadId, target: { type: 'custom', instructions: text } });
      else await startTurn(text, images);
    },
    async steer(text, images) {
      await rpc.request('turn/steer', { threadId, expectedTurnId: turnId, input: inputOf(text, images) });
    },
  };
}

function inputOf(text: string, images: Image[]): object[] {
  return [
    { type: 'text', text, text_elements: [] },
    ...images.map(({ type, data }) => ({ type: 'image', url: `data:${type};base64,${data}` })),
  ];
}
