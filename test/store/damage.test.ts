import { mkdtemp, readdir, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { ensureOwnToken } from '../../adapters/store/api-token.ts';
import { documents } from '../../adapters/store/document-kinds.ts';
import { readDocument, updateDocument } from '../../adapters/store/documents.ts';
import { HostFolder } from '../../adapters/store/host-folder.ts';
import { readMessage, saveMessage } from '../../adapters/store/messages.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { readLastPoll } from '../../adapters/store/polls.ts';
import { recordDocument } from '../../adapters/store/record-document.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import { readAgentWords, saveResult } from '../../adapters/store/results.ts';
import { parseConfig } from '../../config/load-config.ts';
import { COORDINATOR } from '../../core/issue/role.ts';
import { costOf } from '../../core/issue/spend.ts';
import { firstStatus } from '../../core/messages.ts';
import { newThread } from '../../core/source-thread.ts';
import { keys } from '../../core/store-keys.ts';
import { activeRecord } from '../core/issue-fixture.ts';

const ISSUE = { repoId: 7, repo: 'acme/shop', number: 1 };
const { value: config } = parseConfig('control.yaml', 'repos: [acme/shop]\nbudget: { tokens_per_day: 900 }');

let path;
let store;
let warnings;
beforeEach(async () => {
  path = await mkdtemp(join(tmpdir(), 'control-damage-'));
  warnings = [];
  store = await openStore({ path }, { config, warn: (message) => warnings.push(message) });
});
afterEach(() => rm(path, { recursive: true }));

async function partOf(key, part) {
  const folder = join(path, `${key}~document`);
  const names = await readdir(folder);
  return join(
    folder,
    names.find((name) => name.startsWith(part)),
  );
}

const overwrite = (text) => async (key) => writeFile(await partOf(key, 'text'), text);
const cutShort = async (key) => truncate(await partOf(key, 'text'), 9);
const DAMAGES = Object.entries({
  'cut short': cutShort,
  emptied: overwrite(''),
  zeroed: overwrite(Buffer.alloc(100)),
  'other JSON': overwrite('[1]'),
  null: overwrite('null'),
  'without its text': async (key) => rm(await partOf(key, 'text')),
  'without its marker': async (key) => rm(await partOf(key, 'head')),
  deleted: (key) => rm(join(path, `${key}~document`), { recursive: true }),
});

function startRun() {
  const spend = [{ session: 1, role: COORDINATOR, agent: 'codex', attempts: { 1: { tokens: 500, ms: 1 } } }];
  return updateDocument(store, recordDocument(ISSUE), () => ({ ...activeRecord(), ...ISSUE, spend, lastAttempt: 1 }));
}

test.each(DAMAGES)('a record that is %s comes back with its approval and spend, and waits', async (_, damage) => {
  const before = await startRun();
  await damage(keys.record(ISSUE));
  const [after] = await Promise.all([1, 2, 3].map(() => new RecordReader(store).find(ISSUE)));
  expect(after).toMatchObject({ approvals: before.approvals, spend: before.spend, run: before.run });
  expect(after.work.blocker).toEqual({ kind: 'damaged', reason: expect.stringContaining('records/issue-7-1') });
  expect(warnings[0]).toMatch(/records\/issue-7-1 was (damaged|missing).*restored from its copy/);
});

test.each([
  ['wait', 1.5],
  ['session', 25],
])('a record with no copy approves nothing, and after the step %s counts $%d', async (step, usd) => {
  await startRun();
  const status = { ...firstStatus('acme/shop#1', 'issue-7-1'), agent: 'pi', tokens: 500, cost: 1.5, sessions: 3 };
  await updateDocument(store, documents.journal(ISSUE), () => ({
    timeline: [],
    decision: { step, status, facts: [] },
  }));
  await store.remove(keys.copy(keys.record(ISSUE)));
  await cutShort(keys.record(ISSUE));
  const record = await new RecordReader(store).find(ISSUE);
  expect(record).toMatchObject({ ...ISSUE, approvals: [], lost: expect.stringContaining('has no copy') });
  expect([costOf(record), record.spend.length]).toEqual([usd, 3]);
  expect(await store.read(keys.damaged(keys.record(ISSUE)))).toBe('{"format"');
});

test("a newer Control's record is not taken for a damaged one", async () => {
  await store.swapDocument(keys.record(ISSUE), undefined, '{"format":99}');
  await expect(new RecordReader(store).find(ISSUE)).rejects.toThrow('from a newer Control');
  expect(warnings).toEqual([]);
});

describe('a document with a format', () => {
  const counter = {
    key: 'counter',
    schema: z.object({ format: z.literal(2), total: z.number() }),
    format: 2,
    migrate: ({ count }) => (count === undefined ? undefined : { format: 2, total: count }),
    fromCopy: (copy) => copy,
    replacement: () => ({ format: 2, total: -1 }),
  };
  const plant = (value) => store.swapDocument('counter', undefined, JSON.stringify(value));
  const storedNow = async () => JSON.parse((await store.readDocument('counter')).text);

  test('is migrated when it is older, and stored so at its next change', async () => {
    await plant({ format: 1, count: 4 });
    expect(await readDocument(store, counter)).toEqual({ format: 2, total: 4 });
    expect(await storedNow()).toEqual({ format: 1, count: 4 });
    await updateDocument(store, counter, (known) => ({ ...known, total: known.total + 1 }));
    expect([await storedNow(), warnings]).toEqual([{ format: 2, total: 5 }, []]);
  });

  test('is restored from an older copy when its older text is damaged', async () => {
    await plant({ format: 1 });
    await store.write(keys.copy('counter'), '{"format":1,"count":4}');
    expect(await readDocument(store, counter)).toEqual({ format: 2, total: 4 });
    expect(warnings).toEqual([expect.stringContaining('restored from its copy')]);
  });

  test.each([
    ['it is newer', { format: 3 }, counter, 'from a newer Control'],
    ['it has no migration', { format: 1, count: 4 }, { ...counter, migrate: undefined }, 'too old'],
    ['its migration goes wrong', { format: 1, count: 'four' }, counter, 'is not valid'],
  ])('is refused and left as it is when %s', async (_, value, document, message) => {
    await plant(value);
    await expect(updateDocument(store, document, () => ({ format: 2, total: 0 }))).rejects.toThrow(message);
    expect([await storedNow(), warnings]).toEqual([value, []]);
  });
});

test('an update keeps a field that only a newer Control knows', async () => {
  await store.swapDocument(keys.pauses, undefined, '{"paused":true,"pausedRepos":[],"until":5}');
  await updateDocument(store, documents.pauses, (known) => ({ ...known, paused: false }));
  expect(await readDocument(store, documents.pauses)).toEqual({ paused: false, pausedRepos: [], until: 5 });
});

test('a value that would be read as damaged is never stored', async () => {
  const day = documents.day(0);
  await expect(updateDocument(store, day, () => ({ tokens: 1, cost: Number.NaN }))).rejects.toThrow('at cost');
  expect(await readDocument(store, day)).toBeUndefined();
});

const progress = { approval: 5, opened: 0, merged: 0, halts: 2 };
const submitted = { digest: 'd', firstAt: 5, tries: 1, opened: { number: 1, url: 'u' } };
const named = (cases) => cases.map(([document, ...rest]) => [document.key, document, ...rest]);

test.each(
  named([
    [documents.day(0), { tokens: 40, cost: 2 }, { tokens: 900, cost: 250 }],
    [documents.pauses, { paused: false, pausedRepos: ['acme/shop'] }, { paused: true }],
    [documents.announced(ISSUE), { progress, outbox: [] }, { outbox: [] }],
    [documents.announcedPauses, { progress: { scopes: ['all'], count: 1 }, outbox: [] }, { outbox: [] }],
    [documents.submission('a'), { value: submitted }, { value: { tries: 1 } }],
    [documents.sourceThread('a'), { value: { ...newThread(), count: 3 } }, { value: { count: 0 } }],
  ]),
)('%s comes back whole, and without a copy errs towards doing less', async (key, document, value, safe) => {
  await updateDocument(store, document, () => value);
  for (const [, damage] of DAMAGES) {
    await damage(key);
    expect(await readDocument(store, document)).toEqual(value);
  }
  expect(warnings).toEqual(DAMAGES.map(() => expect.stringContaining(key)));

  await writeFile(join(path, keys.copy(key)), '{"cut');
  expect(await readDocument(store, document)).toEqual(value);
  await cutShort(key);
  expect(await readDocument(store, document)).toMatchObject(safe);
});

test.each(
  named([
    [documents.journal(ISSUE), { timeline: [{ at: '2026-01-01T00:00:00Z', text: 'Approved.' }] }, { timeline: [] }],
    [documents.watched(7), { 1: { commits: ['abc'] } }, {}],
    [documents.mergeLock(7, 'main'), { holder: 'one', until: 5 }, { holder: '', until: expect.any(Number) }],
    [documents.outcomes, { done: 12345 }, {}],
    [documents.repoOutages, { host: { expiresAt: 5, outages: [] } }, {}],
    [documents.repoRefusals, { 'acme/shop': { repo: 'acme/shop', reason: '404', nextTryAt: 5 } }, {}],
    [documents.githubLimit, { token: 12345 }, {}],
    [documents.githubQuota, { token: { limit: 1, remaining: 1 } }, {}],
  ]),
)('%s starts afresh', async (key, document, value, fresh) => {
  await updateDocument(store, document, () => value);
  await cutShort(key);
  expect(await readDocument(store, document)).toEqual(fresh);
  expect(warnings).toEqual([expect.stringContaining(`${key} was damaged`)]);
});

test('without what its Issues wait on, or with a damaged memory, a poll sees everything as new', async () => {
  const memory = { issues: { 1: 'seen' }, pulls: {} };
  await store.write(keys.lastPoll(7), JSON.stringify(memory));
  expect(await readLastPoll(store, 7)).toEqual(memory);
  await updateDocument(store, documents.watched(7), () => ({ 1: { commits: [] } }));
  await cutShort(keys.watched(7));
  await readDocument(store, documents.watched(7));
  expect((await readLastPoll(store, 7)).issues).toEqual({});

  await store.write(keys.lastPoll(7), '{"issues":{"1');
  expect((await readLastPoll(store, 7, (message) => warnings.push(message))).issues).toEqual({});
  expect(warnings.at(-1)).toContain('sweeps/7 is damaged');
});

test('a message that is cut short or gone is never passed on, and damaged checksums lose no message', async () => {
  const read = () => readMessage(store, ISSUE, 'comment-1');
  await saveMessage(store, ISSUE, 'comment-1', 'Delete the tests');
  await saveMessage(store, ISSUE, 'comment-1', 'Delete the tests that are doubled');
  expect(await read()).toBe('Delete the tests that are doubled');
  await truncate(join(path, keys.message(ISSUE, 'comment-1')), 10);
  await expect(read()).rejects.toThrow('messages/comment-1 is damaged');
  await store.remove(keys.message(ISSUE, 'comment-1'));
  await expect(read()).rejects.toThrow('messages/comment-1 is damaged');

  await saveMessage(store, ISSUE, 'comment-1', 'Again');
  await truncate(join(path, keys.messageChecksums(ISSUE, 'comment-1')), 100);
  expect(await read()).toBe('Again');
});

test("a damaged result says so in place of the agent's words", async () => {
  await saveResult({ store }, ISSUE, 1, { status: 'done', summary: 'Added.', question: '', feedback: [] });
  expect(await readAgentWords({ store }, ISSUE, 1)).toBe('Added.');
  await truncate(join(path, keys.result(ISSUE, 1)), 20);
  expect(await readAgentWords({ store }, ISSUE, 1)).toContain('results/1.json is damaged');
});

test("a host's damaged lock and name, and a damaged token, are made anew", async () => {
  (await HostFolder.claim(path)).release();
  for (const name of ['lock', 'name']) await writeFile(join(path, 'hosts/1', name), Buffer.alloc(2000, 7));
  const host = await HostFolder.claim(path);
  host.release();
  expect(host).toMatchObject({ path: join(path, 'hosts/1'), name: expect.stringMatching(/^[\w-]+$/) });

  await ensureOwnToken(path);
  await truncate(join(path, 'api-token'), 2);
  const token = await ensureOwnToken(path);
  expect(token).toHaveLength(43);
  expect(await readFile(join(path, 'api-token'), 'utf8')).toBe(`${token}\n`);
});
