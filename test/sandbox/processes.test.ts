import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { eventually } from '../support/eventually.ts';
import { processesWith } from '../world/processes.ts';
import { LIMITS, sh, useHost } from './host.ts';

const host = useHost();
/** A length of sleep that names this test's processes. */
let mark: string;
beforeEach(() => {
  mark = `300.${randomInt(1e9, 2e9)}`;
});
const allGone = () => eventually(() => expect(processesWith(mark)).toEqual([]));
const startWorker = (job) =>
  spawn(process.execPath, [`${import.meta.dirname}/worker.ts`, JSON.stringify({ spec: host.spec(), ...job })]);

describe.each(['bubblewrap', 'none'])('driver %s', (driver) => {
  // Without a PID namespace, only the process group can be followed.
  const detach = driver === 'none' ? '' : 'setsid';
  const leaveChild = () => `trap '' TERM HUP; ${detach} sleep ${mark} >/dev/null 2>&1 & echo started`;

  test('gives the exit code, and both outputs in order', async () => {
    const box = await host.open({ driver });
    const result = await runCommand(box, ['sh', '-c', 'echo 1; echo 2 >&2; cat; echo 4 >&2; exit 7'], {
      ...LIMITS,
      stdin: '3\n',
    });
    expect(result).toEqual({ exitCode: 7, timedOut: false, output: '1\n2\n3\n4\n' });
  });

  test('keeps the end of a long output, and says that it was cut', async () => {
    const box = await host.open({ driver });
    const output = await sh(box, 'seq 200000; printf ééé', { maxOutputBytes: 20 });
    expect(output).toBe('[output cut: the first 1288881 bytes are left out]\n199999\n200000\nééé');
    expect(await sh(box, 'printf ééé', { maxOutputBytes: 5 })).toMatch(/left out]\néé$/);
  });

  test('names a missing program, and does not mind unread input', async () => {
    const box = await host.open({ driver });
    const result = await runCommand(box, ['no-such-program'], { ...LIMITS, stdin: Buffer.alloc(5e6) });
    expect(result).toMatchObject({ exitCode: 127, output: expect.stringContaining('no-such-program') });
  });

  test('passes arguments and variables as they are, the nearest setting winning', async () => {
    const box = await host.open({ driver, env: { A: 'a', B: 'a', C: 'a' } }, { env: { B: 'b', C: 'b' } });
    const script = 'printf "%s|" "$A" "$B" "$C" "$1" "$HOME" "$(pwd)" "$JEST_WORKER_ID"';
    const { output } = await runCommand(box, ['sh', '-c', script, 'sh', '$(x) *'], { ...LIMITS, env: { C: 'c\n"' } });
    expect(output).toBe(`a|b|c\n"|$(x) *|${box.home}|${box.workspace}||`);
  });

  test('finds a mount by pathOf, and one in the home by its place', async () => {
    host.write({ 'one/file': '1', two: '2' });
    const box = await host.open({ driver });
    const mounts = [
      { host: host.at('one'), inside: '/opt/one', writable: true },
      { host: host.at('two'), inside: `${box.home}/.tool/two` },
    ];
    const one = box.pathOf(mounts[0]);
    expect(await sh(box, `cat ${one}/file ~/.tool/two; echo 3 > ${one}/file`, { mounts })).toBe('12');
    expect(readFileSync(host.at('one/file'), 'utf8')).toBe('3\n');
  });

  test('a command that runs too long is killed', async () => {
    const box = await host.open({ driver });
    const result = await runCommand(box, ['sleep', mark], { ...LIMITS, timeoutMs: 100 });
    expect(result).toMatchObject({ exitCode: null, timedOut: true });
    await allGone();
  });

  test('an abort rejects with its reason, however early it comes', async () => {
    const box = await host.open({ driver });
    for (const delay of [0, 2, 5, 10, 20, 40]) {
      const signal = AbortSignal.timeout(delay);
      const reason = await runCommand(box, ['sleep', mark], { ...LIMITS, signal }).catch((error) => error);
      expect(reason).toBe(signal.reason);
    }
    expect(await box.spawn(['sleep', mark], { signal: AbortSignal.abort() }).exited).toBeNull();
    await allGone();
  });

  test('a child that is left behind ends with the command', async () => {
    expect(await sh(await host.open({ driver }), leaveChild())).toBe('started');
    if (driver === 'none') await allGone();
    expect(processesWith(mark)).toEqual([]);
  });

  test('nothing survives kill -9 of the worker', async () => {
    const script = `${leaveChild()}; sleep ${mark}`;
    const worker = startWorker({ settings: host.settings({ driver }), script, socketDir: host.at('data/s') });
    await once(worker.stdout, 'data');
    await eventually(() => expect(processesWith(`sleep\0${mark}`)).toHaveLength(2));
    worker.kill('SIGKILL');
    await allGone();
  });
});

test('nothing survives a worker that dies while the sandbox is being set up', async () => {
  for (const dieAfterMs of [1, 4, 10, 30]) {
    await once(startWorker({ settings: host.settings(), script: `sleep ${mark}`, dieAfterMs }), 'exit');
  }
  await allGone();
});

test('a script can write to /dev/stderr', async () => {
  expect(await sh(await host.open(), 'echo out > /dev/stdout; echo err > /dev/stderr')).toBe('out\nerr');
});
