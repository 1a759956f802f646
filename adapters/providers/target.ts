import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { type Manifest, pluginSchema, pluginServersSchema } from '../../config/provider-files.ts';
import { parseYaml } from '../../config/yaml-file.ts';

export interface Program {
  argv: string[];
  /** Within its implementation. */
  cwd: string;
  env: Record<string, string>;
}

export interface Service {
  url: string;
  /** The variable that holds its bearer token. */
  tokenVariable: string | undefined;
}

export type Target = Program | Service;

/** How a provider is reached. A plugin says so itself, in `folder`. */
export async function targetOf(manifest: Manifest, folder: string): Promise<Target> {
  if (manifest.command) return { argv: manifest.command, cwd: '.', env: {} };
  if (manifest.url) return { url: manifest.url, tokenVariable: manifest.token_env };

  const read = async <Schema extends z.ZodType>(file: string, schema: Schema): Promise<z.output<Schema>> =>
    parseFile(file, await readFile(join(folder, file), 'utf8'), schema);
  const { mcpServers: file } = await read('.codex-plugin/plugin.json', pluginSchema);
  const { mcpServers } = await read(file, pluginServersSchema);
  const names = Object.keys(mcpServers);
  const name = manifest.server ?? (names.length === 1 ? names[0] : undefined);
  const server = name === undefined ? undefined : mcpServers[name];
  if (server?.command) return { argv: [server.command, ...server.args], cwd: server.cwd, env: server.env };
  if (server?.url) return { url: server.url, tokenVariable: server.bearer_token_env_var };
  throw new Error(
    `server must name a server of ${file} that has a command or a url (it has ${names.join(', ') || 'none'})`,
  );
}

/** YAML, or JSON. */
export function parseFile<Schema extends z.ZodType>(file: string, source: string, schema: Schema): z.output<Schema> {
  const parsed = parseYaml(file, source, schema);
  if ('problems' in parsed) throw new Error(parsed.problems.slice(0, 3).join('; '));
  return parsed.value;
}
