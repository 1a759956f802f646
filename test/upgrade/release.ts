// What a released Control left behind when it was stopped: test/releases/VERSION.tar.gz, from scripts/record-release.
import { readdirSync } from 'node:fs';
import { mkdtemp, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { newSecret } from '../world/integrations.ts';

const FOLDER = fileURLToPath(new URL('../releases', import.meta.url));
const FOR_EVER = '36500d';

export const RELEASES = readdirSync(FOLDER).map((file) => file.replace('.tar.gz', ''));
export const archiveOf = (release) => join(FOLDER, `${release}.tar.gz`);

/** What the two agents that were in mid-turn had run. Each appends, so an edit that is made twice shows. */
export const EDITS = { 'mid-turn': 'echo first >> notes.txt', graph: 'mkdir -p ui && echo first >> ui/notes.txt' };
export const ALERT = { key: 'disk', title: 'The disk is full' };

/** The same settings serve before and after the upgrade. */
export function worldOptions(dir) {
  return {
    embedded: true,
    repos: {},
    env: { SOURCE_SECRET: newSecret() },
    config: {
      repos: ['acme/shop'],
      store: { path: join(dir, 'data/store') },
      limits: { sessions: 2 },
      retention: { workspaces: FOR_EVER, files: FOR_EVER },
      sources: { alerts: { repo: 'acme/shop', secret_env: 'SOURCE_SECRET' } },
    },
  };
}

/** The six records, by their Issue's state, as the release wrote them. */
export async function recordsOf(release) {
  const dir = await mkdtemp(join(tmpdir(), 'control-release-'));
  try {
    const { issues } = await unpack(release, dir);
    const store = await openStore({ path: join(dir, 'data/store') });
    const read = async ([state, { status }]) => [
      state,
      JSON.parse((await store.readDocument(`records/${status.workflowId}`)).text),
    ];
    return Object.fromEntries(await Promise.all(Object.entries(issues).map(read)));
  } finally {
    await removeTree(dir);
  }
}

/**
 * Fills `dir` with `data/`, the `data_dir` with its store, and `github.bundle`. Returns `issues`, by their state, and
 * the `log` of writes to GitHub.
 */
export async function unpack(release, dir) {
  await execa('tar', ['--extract', '--no-same-owner', '--file', archiveOf(release)], { cwd: dir });
  return JSON.parse(await readFile(join(dir, 'release.json'), 'utf8'));
}
