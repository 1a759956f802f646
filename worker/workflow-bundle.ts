import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BundleOptions } from '@temporalio/worker';
import writeFileAtomic from 'write-file-atomic';
import { unlessMissing } from '../adapters/store/disk.ts';
import { messageOf } from '../core/errors.ts';

type WebpackConfig = Parameters<NonNullable<BundleOptions['webpackConfigHook']>>[0];

export interface BundlePlaces {
  /** Holds `workflows/` and `core/`. */
  source?: string;
  cache?: string;
}

// Other checkouts share the cache, and may be about to read their bundle.
const UNUSED_FOR_MS = 60 * 60 * 1000;
const ALWAYS_KEPT = 4;

/** The bundled workflows. Bundling takes seconds and a hundred megabytes, so it is done once per version of the code. */
export async function workflowBundle({
  source = fileURLToPath(new URL('..', import.meta.url)),
  cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'agent-control', 'bundles'),
}: BundlePlaces = {}): Promise<{ codePath: string }> {
  const codePath = join(cache, `${await fingerprint(source)}.js`);
  const now = new Date();
  if (await unlessMissing(utimes(codePath, now, now).then(() => true))) return { codePath };

  const code = await bundle(join(source, 'workflows', 'index.ts'));
  await mkdir(cache, { recursive: true, mode: 0o700 });
  await writeFileAtomic(codePath, code);
  await prune(cache);
  return { codePath };
}

async function fingerprint(source: string): Promise<string> {
  const require = createRequire(import.meta.url);
  const hash = createHash('sha256');
  for (const name of ['worker', 'workflow', 'common']) {
    hash.update(`${(require(`@temporalio/${name}/package.json`) as { version: string }).version}\0`);
  }
  for (const room of ['workflows', 'core']) {
    const entries = await readdir(join(source, room), { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    for (const file of files.sort()) hash.update(`${relative(source, file)}\0${await readFile(file, 'utf8')}\0`);
  }
  return hash.digest('hex').slice(0, 32);
}

async function bundle(workflowsPath: string): Promise<string> {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const details: string[] = [];
  const logger = new DefaultLogger('ERROR', ({ message }) => details.push(message));
  const payloadConverterPath = fileURLToPath(new URL('../workflows/payloads.ts', import.meta.url));
  try {
    const options = { workflowsPath, payloadConverterPath, logger, webpackConfigHook: compileUnderNodeModules };
    return (await bundleWorkflowCode(options)).code;
  } catch (error) {
    throw new Error(`Cannot bundle the workflows: ${[messageOf(error), ...details].join('\n')}`, { cause: error });
  }
}

/** Temporal compiles no TypeScript under node_modules, which is where npm installs Control. */
function compileUnderNodeModules(config: WebpackConfig): WebpackConfig {
  const rules = config.module?.rules?.map((rule) =>
    rule && typeof rule === 'object' ? { ...rule, exclude: undefined } : rule,
  );
  return { ...config, module: { ...config.module, rules } };
}

async function prune(cache: string): Promise<void> {
  const bundles: { path: string; usedAt: number }[] = [];
  for (const name of await readdir(cache)) {
    const file = await unlessMissing(stat(join(cache, name)));
    if (file) bundles.push({ path: join(cache, name), usedAt: file.mtimeMs });
  }
  for (const { path, usedAt } of bundles.sort((a, b) => b.usedAt - a.usedAt).slice(ALWAYS_KEPT)) {
    if (usedAt < Date.now() - UNUSED_FOR_MS) await rm(path, { force: true });
  }
}
