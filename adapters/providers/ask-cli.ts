import type { BoxProcess } from '../sandbox/sandbox.ts';
import type { Fetch, Line } from './line.ts';

/** Sent whole, with the capability's input beside these. */
export interface Message {
  capability: string;
  scope: string;
  idempotencyKey: string | undefined;
  workspace?: string;
}

/** The request on standard input, the answer on standard output. */
export async function askCommand(line: Line, child: BoxProcess, message: Message): Promise<string> {
  const chunks: Buffer[] = [];
  child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
  line.sent = true;
  child.stdin.end(`${JSON.stringify(message)}\n`);
  const exitCode = await child.exited;
  line.signal.throwIfAborted();
  if (exitCode !== 0) throw new Error(exitCode === null ? 'it was killed' : `it ended with exit code ${exitCode}`);
  return Buffer.concat(chunks).toString();
}

export async function askService(line: Line, url: string, fetch: Fetch, message: Message): Promise<string> {
  const headers = new Headers({ 'content-type': 'application/json' });
  if (message.idempotencyKey) headers.set('idempotency-key', message.idempotencyKey);
  line.sent = true;
  const reply = await fetch(url, { method: 'POST', headers, body: JSON.stringify(message) });
  const body = await reply.text();
  if (!reply.ok) throw new Error(`it answered HTTP ${reply.status}${body && `: ${body}`}`);
  return body;
}
