import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';
import { limitsFor } from '../../adapters/sandbox/limits/defaults.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { LIMITS, sh, useHost } from '../sandbox/host.ts';
import { pathWithHook } from '../world/interruptions.ts';

// Every trial takes a fixed, small amount, and then waits: it does no harm should its limit fail.
const host = useHost();
const SMALL = { memory_mb: 64, tmp_mb: 16, disk_mb: 16, processes: 30 };
const WAIT = 'exec sleep 20';
const write = (mb, file) => `head -c ${mb}M /dev/zero > ${file}`;
/** Holds a string of this size, and then goes on with `more`. */
const perl = (mb, more) => `perl -e 'vec($held, ${mb} * 2**20, 8) = 1; ${more}'`;
const run = async (script, settings = {}) =>
  runCommand(await host.open({ limits: SMALL, ...settings }), ['bash', '-c', script], LIMITS);

test.each([
  ['memory_mb', 'one process', perl(100, 'sleep 20')],
  ['memory_mb', 'several small processes', `for n in 1 2 3 4 5; do ${perl(20, 'sleep 20')} & done; wait`],
  ['memory_mb', '/dev/shm, just before the end', write(70, '/dev/shm/file')],
  ['memory_mb', 'a process and /tmp together', `${write(14, '/tmp/file')}; ${perl(55, 'sleep 20')}`],
  [
    'memory_mb',
    'a file in memory that has no name',
    perl(
      0,
      `open $file, ">&=", syscall(${process.arch === 'x64' ? 319 : 279}, $name = "x", 0);
      syswrite $file, "x" x 2**20 for 1..100; sleep 20`,
    ),
  ],
  [
    'memory_mb',
    'a System V segment',
    perl(
      0,
      `$id = shmget(0, 100 * 2**20, 0600); 
      syscall(${process.arch === 'x64' ? 30 : 196}, 0 + $id, 0x10000000, 0);
      unpack("P1", pack("Q", 0x10000000 + $_ * 4096)) for 0..25599; sleep 20`,
    ),
  ],
  ['tmp_mb', 'a file', `${write(18, '/tmp/file')}; ${WAIT}`],
  ['tmp_mb', 'a writer that fails at once', write(100, '/var/tmp/file')],
  ['tmp_mb', 'a deleted file', `exec 3>/tmp/file; rm /tmp/file; head -c 18M /dev/zero >&3; ${WAIT}`],
  ['disk_mb', 'the tree and the home together', `${write(10, 'file')}; ${write(10, '~/file')}; ${WAIT}`],
  ['disk_mb', 'a writer that ends at once', write(40, 'file')],
  ['disk_mb', 'a deleted file', `exec 3>file; rm file; head -c 40M /dev/zero >&3; exec sleep 50`],
  ['processes', 'processes', 'for n in $(seq 32); do sleep 20 & done; wait'],
  ['processes', 'a command that fails at once', 'for n in $(seq 32); do sleep 20 & done; exit 2'],
  ['processes', 'threads', 'UV_THREADPOOL_SIZE=24 node -e "fs.stat(process.cwd(), () => setTimeout(() => {}, 20000))"'],
])('%s is met by %s', async (setting, _, script) => {
  expect(await run(script)).toMatchObject({
    exitCode: null,
    timedOut: false,
    limitMet: { setting, value: SMALL[setting] },
  });
});

test.each([
  ['pages that processes share', perl(40, 'fork; fork; sleep 1; wait; wait')],
  ['a file that is linked twice', `${write(10, 'file')}; ln file again; sleep 1`],
  ['a sparse file', `truncate -s 1G file; ${write(4, 'other')}`],
  ['many processes, one after another', 'for n in $(seq 100); do /bin/true; done'],
])('no limit is met by %s', async (_, script) => {
  expect(await run(script)).toEqual({ exitCode: 0, timedOut: false, output: '' });
});

test('/tmp has a size of its own, and /dev takes no files', async () => {
  expect(await sh(await host.open(), 'touch /dev/file')).toContain('Read-only');
  expect(await sh(await host.open({ limits: SMALL }), 'df -m --output=size /tmp /dev/shm')).toMatch(/\s20\s+80$/);
});

test('a bubblewrap that cannot give /tmp a size is held to the limit too', async () => {
  const path = pathWithHook(host.at(), '[ "$1" = --help ] && exit');
  const { limitMet, output } = await run(`df -m --output=size /tmp; ${write(30, '/tmp/file')}`, { path });
  expect(Number(/\d+$/m.exec(output)[0])).toBeGreaterThan(30);
  expect(limitMet).toMatchObject({ setting: 'tmp_mb' });
});

test('only the offender ends', async () => {
  const sandbox = createSandbox(host.settings({ limits: SMALL }));
  mkdirSync(host.at('other'));
  const other = await sandbox.open({ workspace: host.at('other'), home: host.at('other') });
  const innocent = other.spawn(['sh', '-c', 'echo up >&2; read go; echo alive']);
  await once(innocent.stderr, 'data');
  for (const script of [perl(100, 'sleep 20'), write(40, 'file')]) {
    const { limitMet } = await runCommand(await sandbox.open(host.spec()), ['sh', '-c', script], LIMITS);
    expect(limitMet).toBeDefined();
  }
  innocent.stdin.end('\n');
  expect([await text(innocent.stdout), await innocent.exited]).toEqual(['alive\n', 0]);
});

test('should the host run out of memory, the kernel prefers a sandbox', async () => {
  expect(await sh(await host.open(), 'cat /proc/self/oom_score_adj')).toBe('1000');
});

describe('on a disk of 200 MB that must keep 120 free', () => {
  function race(...scripts) {
    const disk = host.at('data');
    const job = { settings: host.settings({ host: { folder: disk, capacity: 1, minFreeMb: 120 } }), disk, scripts };
    const smallDisk = ['-Urm', 'sh', '-c', 'mount -t tmpfs -o size=200M,nr_inodes=2000 none "$0" && exec "$@"', disk];
    const worker = [process.execPath, `${import.meta.dirname}/../sandbox/writers.ts`, JSON.stringify(job)];
    const { stdout, stderr } = spawnSync('unshare', [...smallDisk, ...worker], { encoding: 'utf8' });
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  }
  const LOW = { setting: 'min_free_mb', value: 120 };

  test('the sandbox that fills it ends, though it is within its own limit', () => {
    expect(race(`${write(20, 'file')}; echo; read go`, `${write(70, 'file')}; ${WAIT}`)).toEqual([null, LOW]);
  });

  test('so does one that uses up its inodes with empty files', () => {
    expect(race(`${write(20, 'file')}; echo; read go`, `seq 1200 | xargs touch; ${WAIT}`)).toEqual([null, LOW]);
  });

  test('none ends when something else fills it', () => {
    expect(race(`${write(10, 'file')}; echo; read go`, { onHost: write(90, 'file') }, 'sleep 1')).toEqual([null, null]);
  });
});

test.each([
  ['a small machine', { memoryMb: 2048, diskMb: 16_000, cores: 1, tasks: 15_000 }, 4, [1536, 768, 8000, 2048]],
  ['a laptop', { memoryMb: 16_384, diskMb: 256_000, cores: 8, tasks: 4e6 }, 4, [4096, 2048, 32_000, 2048]],
  ['a server', { memoryMb: 132_096, diskMb: 2e6, cores: 64, tasks: 4e6 }, 8, [16_384, 8192, 125_000, 16_384]],
  ['a tight container', { memoryMb: 1024, diskMb: 64_000, cores: 8, tasks: 1024 }, 4, [768, 384, 10_240, 512]],
])('the defaults for %s', (_, size, capacity, expected) => {
  expect(Object.values(limitsFor(size, capacity))).toEqual(expected);
  expect(limitsFor(size, capacity, { memory_mb: 500 })).toMatchObject({ memory_mb: 500, tmp_mb: 250 });
});
