import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import manifest from '../../package.json' with { type: 'json' };
import type { BoxProcess } from '../sandbox/sandbox.ts';
import type { Message } from './ask-cli.ts';
import type { Fetch, Line } from './line.ts';

/** The line's signal carries the real limit. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The SDK's client transport starts a process of its own. Its server transport speaks the same on any two streams. */
export function overStdio(child: BoxProcess): Transport {
  const transport = new StdioServerTransport(child.stdout, child.stdin);
  void child.exited.then(() => transport.close());
  return transport;
}

export function overHttp(url: string, fetch: Fetch): Transport {
  return new StreamableHTTPClientTransport(new URL(url), { fetch });
}

/** Calls one tool, once. The client declares no capability, so the server can ask nothing of Control. */
export async function askTool(line: Line, transport: Transport, tool: string, message: Message): Promise<string> {
  const client = new Client({ name: manifest.name, version: manifest.version });
  const options = { signal: line.signal, timeout: NO_TIMEOUT_MS };
  try {
    await client.connect(transport, options);
    line.sent = true;
    const call = { method: 'tools/call', params: { name: tool, arguments: { ...message } } };
    const { content, structuredContent, isError } = await client.request(call, CallToolResultSchema, options);
    const text = content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
    if (isError) throw new Error(`its tool ${tool} failed: ${text}`);
    return structuredContent ? JSON.stringify(structuredContent) : text;
  } finally {
    await client.close();
  }
}
