import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { mapValues } from 'es-toolkit';
import { messageOf, SetupError } from '../core/errors.ts';
import { type Config, controlSchema } from './control-schema.ts';
import { sectionsOf } from './secret-settings.ts';
import { type Parsed, parseYaml } from './yaml-file.ts';
import { USUAL_MISTAKES, unexpanded } from './yaml-mistakes.ts';

export function parseConfig(file: string, source: string): Parsed<Config> {
  return parseYaml(file, source, controlSchema, [...USUAL_MISTAKES, unexpanded]);
}

/** Reads control.yaml. In the result every path is absolute, taken from the file's own folder. */
export async function loadConfig(file: string): Promise<Config> {
  const source = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new SetupError(`Cannot read ${file}: ${messageOf(error)}\nThe smallest one is "repos: [OWNER/NAME]".`);
  });
  const parsed = parseConfig(file, source);
  if ('problems' in parsed) throw new SetupError(parsed.problems.join('\n'));
  return withAbsolutePaths(parsed.value, dirname(file));
}

function withAbsolutePaths(config: Config, folder: string): Config {
  const absolute = (path: string): string => resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));
  const { agents, sandbox, store } = config;
  for (const section of [config, ...sectionsOf(config)]) {
    for (const [key, value] of Object.entries(section)) {
      if (key.endsWith('_file') && typeof value === 'string') Object.assign(section, { [key]: absolute(value) });
    }
  }
  for (const agent of Object.values(agents)) {
    agent.extensions = agent.extensions.map(absolute);
    agent.plugins &&= agent.plugins.map(absolute);
    agent.skills &&= agent.skills.map(absolute);
    agent.files &&= mapValues(agent.files, absolute);
  }
  sandbox.read_paths = sandbox.read_paths.map(absolute);
  for (const provider of Object.values(config.providers.installed)) {
    provider.manifest = absolute(provider.manifest);
    provider.conformance &&= absolute(provider.conformance);
    provider.env_files = mapValues(provider.env_files, absolute);
  }
  store.path &&= absolute(store.path);
  config.data_dir = absolute(config.data_dir);
  return config;
}
