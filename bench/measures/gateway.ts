import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type RequestOptions, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { median } from 'es-toolkit';
import { listen } from '../../simulator/loopback.ts';
import { type Figures, memoryMb } from '../figures.ts';
import { MODEL } from '../fixtures.ts';

interface Stream {
  events: number;
  pauseMs: number;
}

const PACED: Stream = { events: 2000, pauseMs: 2 };
/** About 270 MB. */
const LONG: Stream = { events: 250_000, pauseMs: 0 };
const DELTA = 'word '.repeat(200);

async function* eventsOf({ events, pauseMs }: Stream): AsyncGenerator<string> {
  for (let sent = 0; sent < events; sent++) {
    if (pauseMs) await delay(pauseMs);
    yield `data: ${JSON.stringify({ type: 'response.output_text.delta', delta: DELTA, at: performance.now() })}\n\n`;
  }
  yield 'data: {"type":"response.completed","response":{"usage":{"input_tokens":1,"output_tokens":1}}}\n\n';
}

/** The median time that an event took from the sender to the reader. */
async function readStream(target: RequestOptions, stream: Stream): Promise<number> {
  const call = request({ ...target, method: 'POST', path: '/v1/responses', agent: false });
  const body = JSON.stringify({ model: MODEL, metadata: stream, stream: true });
  const [reply] = (await once(call.end(body), 'response')) as [IncomingMessage];
  const delays: number[] = [];
  for await (const line of createInterface(reply)) {
    const at = /"at":([\d.]+)/.exec(line)?.[1];
    if (at) delays.push(performance.now() - Number(at));
  }
  if (delays.length !== stream.events) throw new Error(`Only ${delays.length} of ${stream.events} events arrived.`);
  return median(delays);
}

export async function gateway(): Promise<Figures> {
  const sender = createServer(async (call, reply) => {
    const { metadata: stream } = (await json(call)) as { metadata: Stream };
    await pipeline(eventsOf(stream), reply.writeHead(200, { 'content-type': 'text/event-stream' }));
  });
  const { url, close } = await listen(sender);
  const dir = await mkdtemp(join(tmpdir(), 'control-bench-'));
  const child = fork(join(import.meta.dirname, 'gateway-process.ts'), [dir, `${url}/v1`]);
  try {
    const [socketPath] = (await once(child, 'message')) as [string];
    const direct = await readStream(urlToHttpOptions(new URL(url)), PACED);
    const relayed = await readStream({ socketPath }, PACED);
    const before = await memoryMb(child.pid, 'VmRSS');
    await readStream({ socketPath }, LONG);
    return { gatewayDelayMs: relayed - direct, gatewayGrowthMb: (await memoryMb(child.pid, 'VmHWM')) - before };
  } finally {
    child.disconnect();
    await once(child, 'exit');
    await close();
    await rm(dir, { recursive: true, force: true });
  }
}
