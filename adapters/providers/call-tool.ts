import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import manifest from '../../package.json' with { type: 'json' };

/** The signal carries the real limit. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** Calls one MCP tool, once. The client declares no capability, so the server can ask nothing of Control. */
export async function callTool(
  transport: Transport,
  params: { name: string; arguments: Record<string, unknown> },
  connection: { signal: AbortSignal; sent: boolean },
): Promise<string> {
  const client = new Client({ name: manifest.name, version: manifest.version });
  const options = { signal: connection.signal, timeout: NO_TIMEOUT_MS };
  try {
    await client.connect(transport, options);
    connection.sent = true;
    const result = await client.request({ method: 'tools/call', params }, CallToolResultSchema, options);
    const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
    if (result.isError) throw new Error(`its tool ${params.name} failed: ${text}`);
    return result.structuredContent ? JSON.stringify(result.structuredContent) : text;
  } finally {
    await client.close();
  }
}
