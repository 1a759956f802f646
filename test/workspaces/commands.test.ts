import { CommandLog } from '../../adapters/workspaces/command-log.ts';
import { Redactor } from '../../core/redactor.ts';
import { useRig } from './rig.ts';

const rig = useRig();
const SERVER = `let count = 0;
require('http').createServer((request, response) => {
  console.log('asked for', request.url);
  response.end(request.url === '/count' ? String(++count) : '');
}).listen(4000, '127.0.0.1');`;
const web = { run: 'node server.cjs', ready: 'node get.cjs /' };
let repository;
beforeAll(async () => {
  repository = await rig.repository({
    'server.cjs': SERVER,
    'get.cjs': "fetch('http://127.0.0.1:4000' + process.argv[2]).then((reply) => reply.text()).then(console.log)",
  });
});
const outcomes = ({ checks }) => checks.map(({ stage, outcome }) => `${stage} ${outcome}`);

describe('services', () => {
  test('are ready before the first command, keep their state to the last, and are not on the host', async () => {
    const verify = ['node get.cjs /count', 'node get.cjs /count > /dev/stderr; echo $CI'];
    const run = await rig.check(repository, { services: { web }, verify });
    expect(outcomes(run)).toEqual(['service started', 'verify passed', 'verify passed']);
    expect(run.output).toBe('2\ntrue\n');
  });

  test('of two checkouts use the same port side by side, and may put themselves in the background', async () => {
    const policy = { services: { web: { ...web, run: `${web.run} &` } }, verify: ['node get.cjs /count'] };
    const runs = await Promise.all([rig.check(repository, policy), rig.check(repository, policy)]);
    expect(runs.map(({ output }) => output)).toEqual(['1\n', '1\n']);
  });

  test("add their logs to a failed command's output, and what a command leaves running ends with it", async () => {
    const verify = [
      'sleep 600 > /dev/null 2>&1 & echo $! > pid',
      'node get.cjs /broken; ! grep -qs "^State:.S" /proc/$(cat pid)/status; echo Wrong; exit 3',
    ];
    const run = await rig.check(repository, { services: { web }, verify });
    expect(outcomes(run).at(-1)).toBe('verify failed with exit code 3');
    expect(run.output).toMatch(/service web:\nasked for \/\n.*asked for \/broken\n.*Wrong\n$/s);
  });

  test.each([
    ['ends', { run: 'echo No disk; exit 4', ready: 'false' }, 'failed with exit code 4', 'No disk'],
    [
      'never gets ready',
      { run: 'sleep 600', ready: 'echo Not yet; false', timeout: '2s' },
      'was not ready after 2s',
      'Not yet',
    ],
    ['has no `ready`, and ends at once', { run: 'exit 5' }, 'failed with exit code 5', ''],
    ['has a probe that hangs', { run: 'sleep 600', ready: 'sleep 600', timeout: '1s' }, 'was not ready after 1s', ''],
    [
      'is not installed',
      { run: 'postgress', ready: 'false' },
      'failed with exit code 127',
      'The sandbox has no postgress',
    ],
  ])('one that %s is named, and no check runs', async (_, db, outcome, words) => {
    const run = await rig.check(repository, { services: { db }, verify: ['true'] });
    expect(run.checks).toEqual([{ stage: 'service', command: 'db', outcome, passed: false }]);
    expect(run.output + run.advice).toContain(words);
  });

  test('a command that kills their sandbox has failed', async () => {
    const run = await rig.check(repository, { services: { web }, verify: ['kill -KILL $PPID; sleep 600', 'true'] });
    expect(outcomes(run)).toEqual(['service started', 'verify was killed']);
  });
});

describe('a log', () => {
  const SECRET = 'planted-secret-value';
  function logOf(...chunks) {
    const redactor = new Redactor();
    redactor.add(SECRET);
    let streamed = '';
    const log = new CommandLog(redactor, (text) => {
      streamed += text;
    });
    for (const chunk of chunks) log.add(chunk);
    return { end: log.end(), streamed };
  }

  test('has no colours or links, so its room goes to text', () => {
    const line = '\u001b[1m\u001b[31m✕\u001b[39m\u001b[22m \u001b]8;;file:///a\u0007adds\u001b]8;;\u0007\u001b[K\r\n';
    expect(logOf(...Array(1500).fill(line)).end).toBe('✕ adds\n'.repeat(1500));
  });

  test('has no secret, however chunks, colours or the cut divide it', () => {
    const bytes = Buffer.from(`é ${SECRET}\nplanted-\u001b[31msecret\u001b[0m-value\n`);
    expect(logOf(...[...bytes].map((byte) => Buffer.of(byte))).streamed).toBe('é [secret]\n[secret]\n');
    const long = logOf(`${'x'.repeat(70_000)}planted-se`, `cret-value${'y'.repeat(16_380)}`);
    expect(long.end).toMatch(/^\[output cut.*\nret\]y+$/);
    expect(long.streamed).not.toContain('planted');
  });
});
