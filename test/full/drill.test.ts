import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FAULT_KINDS } from '../../simulator/drill/faults/plan.ts';
import { ROOT, useDrill } from '../drill/command.ts';

const drill = useDrill();

test('a short drill with a killed worker keeps every promise, and leaves nothing behind', async () => {
  const { exitCode, stdout, stderr } = await drill.start(['drill', '--seed', '10', '--issues', '3', '--json']);
  expect(stderr).toContain('3 of 3 Issues have reached their end.');
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({ issues: 3, violations: [], faultsByKind: { 'worker-killed': 1, 'reply-lost': 2 } });
  expect(report.faults).toBeGreaterThan(8);
  expect(exitCode).toBe(0);
  expect(await drill.files()).toEqual([]);
  expect(await drill.processes()).toEqual([]);
});

test('20 Issues meet every kind of fault and keep every promise', async () => {
  const { exitCode, stdout } = await drill.start(['1', '1', '20'], { program: 'scripts/drill-seeds' });
  expect(stdout).toMatch(/^total: 1 of 1 seeds passed, 20 Issues, \d+ faults, 0 violations/m);
  for (const kind of FAULT_KINDS) expect(stdout).toMatch(new RegExp(`^  ${kind}: [1-9]`, 'm'));
  expect(exitCode).toBe(0);
}, 900_000);

test('Ctrl-C while a worker is frozen leaves no process and no file', async () => {
  const child = drill.start(['drill', '--seed', '4', '--issues', '2'], { detached: true });
  await new Promise((resolve) => child.stderr.on('data', (text) => `${text}`.includes('worker-frozen') && resolve()));
  expect(await drill.processes()).not.toEqual([]);
  process.kill(-child.pid, 'SIGINT');
  expect(await child).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringMatching(/Interrupted\.$/) });
  expect(await drill.processes()).toEqual([]);
  expect(await drill.files()).toEqual([]);
});

test('a build that miscounts spend fails the drill, which keeps its logs', async () => {
  const root = await mkdtemp(join(tmpdir(), 'broken-build-'));
  try {
    for (const part of [...JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8')).files, 'package.json']) {
      await cp(join(ROOT, part), join(root, part), { recursive: true });
    }
    await symlink(join(ROOT, 'node_modules'), join(root, 'node_modules'));
    const meter = join(root, 'adapters/gateway/meter.ts');
    await writeFile(
      meter,
      (await readFile(meter, 'utf8')).replace('charge(this.total)', 'charge(sumOf(...Array(9).fill(this.total)))'),
    );

    const { exitCode, stdout, stderr } = await drill.start(['drill', '--issues', '1', '--json'], { root });
    const { violations, kept } = JSON.parse(stdout);
    expect(violations).toEqual([
      expect.objectContaining({ promise: 'Spend is bounded', check: 'tokensTrackTheModel' }),
      expect.objectContaining({ promise: 'Spend is bounded', check: 'costTracksTheModel' }),
    ]);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(kept);
    expect(await readFile(join(kept, 'logs/worker-1.log'), 'utf8')).toContain('Control is ready.');
    expect(JSON.parse(await readFile(join(kept, 'evidence.json'), 'utf8')).issues).toHaveLength(1);
    expect(await drill.processes()).toEqual([]);
  } finally {
    await rm(root, { recursive: true });
  }
});
