import { z } from 'zod';
import { AGENTS } from '../../core/agent-kinds.ts';
import { messageOf } from '../../core/errors.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import type { SandboxProcess } from '../sandbox/sandbox.ts';
import type { AgentEvent, Turn, TurnEnd, TurnRequest } from './agent.ts';
import { jsonLines } from './json-lines.ts';
import { describeExit, launch } from './launch.ts';
import type { Driver, Prepared, Protocol } from './protocol.ts';
import { Steering } from './steering.ts';

export const MAX_EVENT_BYTES = 16 * 1024;
const MAX_REASON_BYTES = 2 * 1024;
const STDERR_CHARS = 1000;

/** How long an agent whose turn is over may take to write out its conversation and exit. */
const SHUTDOWN_MS = 10_000;

/** Carries an error of the caller's, which is no failure of the agent's. */
class CallbackError extends Error {}

export function startTurn(driver: Driver, request: TurnRequest): Turn {
  const steering = new Steering();
  return {
    end: runTurn(driver, request, steering).finally(() => steering.close()),
    // Codex drops a request that holds a lone surrogate, without an answer.
    steer: (text, images = []) => steering.add(text.toWellFormed(), images),
  };
}

async function runTurn(driver: Driver, request: TurnRequest, steering: Steering): Promise<TurnEnd> {
  const { title, apis } = AGENTS[request.settings.kind];
  const { api } = request.settings;
  let end: TurnEnd;
  let child: SandboxProcess | undefined;
  try {
    if (!apis.includes(api)) throw new Error(`it needs an endpoint whose api is ${apis.join(' or ')}, not ${api}`);
    const prepared = await driver.prepare(request);
    child = await launch(request, prepared);
    end = await supervise(child, prepared, request, steering);
  } catch (error) {
    if (error instanceof CallbackError) throw error.cause;
    const reason = error instanceof z.ZodError ? `it broke its protocol: ${z.prettifyError(error)}` : messageOf(error);
    end = request.signal.aborted ? { ended: 'aborted' } : { ended: 'failure', reason };
  }
  if (end.ended !== 'failure') return end;
  if (child?.limitMet) return { ended: 'failure', reason: `${title} ${stoppedAt(child.limitMet)}`, metLimit: true };
  return { ended: 'failure', reason: clip(`${title} failed: ${end.reason}`, MAX_REASON_BYTES) };
}

/** Settles only once the sandbox is gone. An end that the agent reached stands, even if an abort follows it. */
async function supervise(
  child: SandboxProcess,
  prepared: Prepared,
  request: TurnRequest,
  steering: Steering,
): Promise<TurnEnd> {
  const outcome = Promise.withResolvers<TurnEnd>();
  let stderr = '';
  let over = false;
  const emit = (event: AgentEvent): void =>
    callBack(() => request.onEvent({ ...event, text: clip(event.text, MAX_EVENT_BYTES) }));

  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_CHARS);
  });
  const protocol: Protocol = prepared.connect({
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    emit,
    noteMessage(text) {
      // The first message is the prompt.
      if (!steering.isOpen) {
        steering.open(protocol.steer);
        return false;
      }
      const steered = steering.noteMessage(text);
      if (steered !== undefined) emit({ type: 'prompt', text: steered });
      return steered !== undefined;
    },
    finish(end) {
      over = true;
      outcome.resolve(end);
    },
  });

  async function listen(): Promise<never> {
    for await (const message of jsonLines(child.stdout, () => callBack(() => request.onActivity()))) {
      if (!over) protocol.receive(message);
    }
    const code = await shutDown(child);
    throw new Error(describeExit(code, stderr));
  }

  async function begin(): Promise<void> {
    const { id, resumed } = await protocol.open();
    await callBack(() => request.onConversation(id)).catch((cause) => {
      throw new CallbackError('', { cause });
    });
    if (over || request.signal.aborted) return;
    const text = callBack(() => request.prompt(resumed)).toWellFormed();
    emit({ type: 'prompt', text });
    await protocol.prompt(text, request.images?.(resumed) ?? []);
  }

  listen().catch(outcome.reject);
  begin().catch(outcome.reject);
  try {
    const end = await outcome.promise;
    steering.close();
    if (end.ended === 'result')
      await request.onResult?.(end.value).catch((cause) => {
        throw new CallbackError('', { cause });
      });
    await shutDown(child);
    return end;
  } finally {
    over = true;
    protocol.close?.();
    child.kill();
    await child.exited;
  }
}

/** Agents take the end of their input as the sign to save and exit. */
async function shutDown(child: SandboxProcess): Promise<number | null> {
  child.stdin.end();
  const deadline = setTimeout(() => child.kill(), SHUTDOWN_MS);
  return child.exited.finally(() => clearTimeout(deadline));
}

function callBack<T>(callback: () => T): T {
  try {
    return callback();
  } catch (cause) {
    throw new CallbackError('', { cause });
  }
}

/** Keeps both ends: a command's output says most at its start and at its end. */
function clip(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return text;
  const kept = maxBytes / 2 - 32;
  return `${bytes.subarray(0, kept)}\n[${bytes.length - 2 * kept} bytes left out]\n${bytes.subarray(-kept)}`;
}
