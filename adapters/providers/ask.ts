import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ProxyAgent } from 'undici';
import type { GatewayAddress, Sandbox } from '../sandbox/sandbox.ts';
import { askCommand, askService, type Message } from './ask-cli.ts';
import { askTool, overHttp, overStdio } from './ask-mcp.ts';
import type { Line } from './line.ts';
import type { Program, Service } from './target.ts';

const CHECKOUT = '/checkout';

export interface Question {
  target: Program | Service;
  /** Given for an MCP server. */
  tool: string | undefined;
  message: Message;
  /** A host folder that a program may read. */
  checkout: string | undefined;
}

export interface Place {
  sandbox: Sandbox;
  sandboxVariables: string[];
  gateway: GatewayAddress;
  scratch: string;
  /** The checked copy of its implementation. */
  folder: string;
}

/** Puts one request to a provider, and returns the text of its answer. */
export async function ask(line: Line, { target, tool, message, checkout }: Question, place: Place): Promise<string> {
  const { sandbox, gateway, folder } = place;
  if ('url' in target) {
    const dispatcher = new ProxyAgent({
      uri: 'http://gateway',
      proxyTls: { socketPath: gateway.socketPath },
      proxyTunnel: true,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const fetch = line.fetcher(target, dispatcher);
    try {
      if (tool) return await askTool(line, overHttp(target.url, fetch), tool, message);
      return await askService(line, target.url, fetch, message);
    } finally {
      await dispatcher.destroy();
    }
  }

  const home = join(place.scratch, 'home');
  await mkdir(home);
  const mounts = checkout ? [{ host: checkout, inside: CHECKOUT }] : [];
  const box = await sandbox.open({ workspace: folder, readOnly: true, home, mounts, gateway });
  const whole = mounts[0] ? { ...message, workspace: box.pathOf(mounts[0]) } : message;
  const child = line.start(box, target, place.sandboxVariables);
  return tool ? askTool(line, overStdio(child), tool, whole) : askCommand(line, child, whole);
}
