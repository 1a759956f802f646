import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseObject } from '../../gateway/json.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { locate } from '../additions.ts';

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
    const text = await readFile(join(host, MANIFEST), 'utf8').catch(() => '');
    const name = manifest.safeParse(parseObject(text)).data?.name;
    if (!name) throw new Error(`the plugin ${listed} needs a ${MANIFEST} with a valid name`);
    const id = `${name}@${MARKETPLACE}`;
    if (plugins.some((other) => other.id === id)) throw new Error(`two of its plugins are named ${name}`);
    plugins.push({ id, mount: { host, inside: join(codexHome, 'plugins/cache', MARKETPLACE, name, 'local') } });
  }
  return plugins;
}
