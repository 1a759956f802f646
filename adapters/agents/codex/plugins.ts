import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Mount } from '../../sandbox/sandbox.ts';
import { locate } from '../listed.ts';

const MARKETPLACE = 'operator';
const MANIFEST = '.codex-plugin/plugin.json';

const manifest = z.object({ name: z.string().regex(/^[\w-]+(\.[\w-]+)*$/) });

export interface Plugin {
  id: string;
  mount: Mount;
}

/** Each is mounted where Codex keeps an installed plugin, so nothing is installed, copied or fetched. */
export async function mountPlugins(codexHome: string, paths: string[] = []): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  for (const listed of paths) {
    const host = await locate('plugin', listed);
    const name = await nameOf(host).catch((cause) => {
      throw new Error(`the plugin ${listed} needs a ${MANIFEST} with a valid name`, { cause });
    });
    const id = `${name}@${MARKETPLACE}`;
    if (plugins.some((other) => other.id === id)) throw new Error(`two of its plugins are named ${name}`);
    plugins.push({ id, mount: { host, inside: join(codexHome, 'plugins/cache', MARKETPLACE, name, 'local') } });
  }
  return plugins;
}

async function nameOf(folder: string): Promise<string> {
  return manifest.parse(JSON.parse(await readFile(join(folder, MANIFEST), 'utf8'))).name;
}
