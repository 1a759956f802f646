import { mkdtemp, readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareDataDir } from '../../adapters/store/data-dir.ts';
import { documents } from '../../adapters/store/document-kinds.ts';
import { readDocument } from '../../adapters/store/documents.ts';
import { openFolderStore } from '../../adapters/store/folder-store.ts';
import { HostFolder, removeTree } from '../../adapters/store/host-folder.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { pollSchema } from '../../adapters/store/polls.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import { resultSchema } from '../../adapters/store/result-schema.ts';
import { logEvent } from '../../adapters/store/transcripts.ts';
import { storedClaim } from '../../adapters/temporal/server-claim.ts';
import { finishedTurn, readWorkspaceState, workspaceState } from '../../adapters/workspaces/workspace.ts';
import { tokensSpent } from '../../core/issue/spend.ts';
import { parseIssueId } from '../../core/names.ts';
import { RELEASES, recordsOf, unpack } from './release.ts';

/** By the first part of the key. Each is given the last part. */
const DOCUMENTS = {
  announced: (name) => (name === 'pauses' ? documents.announcedPauses : documents.announced(parseIssueId(name))),
  days: (name) => documents.day(Date.parse(name)),
  'github-quota': () => documents.githubQuota,
  journals: (name) => documents.journal(parseIssueId(name)),
  outcomes: () => documents.outcomes,
  pauses: () => documents.pauses,
  sources: documents.sourceThread,
  submissions: documents.submission,
  watched: (name) => documents.watched(Number(name)),
};

/** Each line of these files is JSON. */
const FILES = [
  [/^sweeps\//, pollSchema],
  [/\/results\/\d+\.json$/, resultSchema],
  [/\/finished\.json$/, finishedTurn],
  [/\.jsonl$/, logEvent],
];
const NOT_JSON = /^format-version$|^repositories\/|\/messages\/|\.(bundle|tgz|log)$/;

/** Parsing drops the fields that a schema does not know. */
function expectKnown(schema, text) {
  expect(schema.parse(JSON.parse(text))).toEqual(JSON.parse(text));
}

describe.each(RELEASES)('what release %s left', (release) => {
  let dir;
  let issues;
  let store;
  let keys;
  beforeAll(async () => {
    dir = await mkdtemp(join(tmpdir(), 'control-release-'));
    ({ issues } = await unpack(release, dir));
    // Opened like this, it throws at damage.
    store = await openStore({ path: join(dir, 'data/store') });
    keys = (await store.list('')).map(({ key }) => key).filter((key) => !key.startsWith('copies/'));
  });
  afterAll(() => removeTree(dir));

  test.each(Object.keys(DOCUMENTS))('%s are read whole', async (kind) => {
    const found = keys.filter((key) => key.split('/')[0] === kind);
    expect(found).not.toEqual([]);
    for (const key of found) {
      const document = DOCUMENTS[kind](key.split('/').at(-1));
      const { text } = await store.readDocument(key);
      expect([document.key, await readDocument(store, document)]).toEqual([key, JSON.parse(text)]);
      expectKnown(document.schema, text);
    }
  });

  test.each(FILES)('the files %s are read whole', async (pattern, schema) => {
    const found = keys.filter((key) => pattern.test(key));
    expect(found).not.toEqual([]);
    for (const key of found) for (const line of (await store.read(key)).trim().split('\n')) expectKnown(schema, line);
  });

  test('the six records open, with their approvals and spend', async () => {
    const stored = await recordsOf(release);
    expect(Object.keys(stored)).toEqual(['queued', 'mid-turn', 'asking', 'graph', 'in-review', 'merged']);
    for (const [state, old] of Object.entries(stored)) {
      const record = await new RecordReader(store).find(old);
      expect(record.approvals).toEqual(old.approvals.map(({ grant, ...rest }) => ({ ...rest, apiApproval: grant })));
      expect(tokensSpent(record)).toBe(issues[state].status.tokens);
    }
  });

  test('the store holds nothing that these tests pass over', () => {
    const isCovered = (key) =>
      ['records', ...Object.keys(DOCUMENTS)].includes(key.split('/')[0]) ||
      [NOT_JSON, ...FILES.map(([pattern]) => pattern)].some((pattern) => pattern.test(key));
    expect(keys.filter((key) => !isCovered(key))).toEqual([]);
  });

  test('data_dir opens as the same host, with its workspaces and its claim on the Temporal server', async () => {
    const data = join(dir, 'data');
    const warnings = [];
    const name = (await readFile(join(data, 'hosts/1/name'), 'utf8')).trim();
    await prepareDataDir(data, (message) => warnings.push(message));
    const host = await HostFolder.claim(data);
    host.release();
    expect([host.name, warnings]).toEqual([name, []]);

    const workspaces = await readdir(host.workspaces);
    expect(workspaces).toHaveLength(4);
    for (const folder of workspaces.map((each) => join(host.workspaces, each))) {
      expectKnown(workspaceState, await readFile(join(folder, 'state.json'), 'utf8'));
      expect(await readWorkspaceState(folder)).toBeDefined();
    }
    expectKnown(storedClaim, (await (await openFolderStore(join(data, 'temporal'))).readDocument('claim')).text);
  });
});
