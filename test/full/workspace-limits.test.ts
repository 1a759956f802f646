import { useRig } from '../workspaces/rig.ts';

const rig = useRig({ sandbox: { limits: { disk_mb: 20, tmp_mb: 8 } } });
const write = (mb, file) => `head -c ${mb}M /dev/zero > ${file}`;
const TMP = "was stopped at the sandbox's limit of 8 MB in /tmp (sandbox.limits.tmp_mb)";
const FILL_TMP = `${write(9, '/tmp/file')}; sleep 20`;

test.each([
  ['install', { install: [FILL_TMP], verify: ['true'] }],
  ['service', { services: { db: { run: FILL_TMP, ready: 'false' } }, verify: ['true'] }],
  ['verify', { services: { db: { run: 'sleep 20', ready: 'true' } }, verify: [FILL_TMP] }],
])('a limit that %s meets is named with its check', async (stage, policy) => {
  const { checks, advice } = await rig.check(await rig.repository({ file: '' }), policy);
  expect(checks.at(-1)).toMatchObject({ stage, outcome: TMP, passed: false });
  expect(advice).toContain('must raise sandbox.limits.tmp_mb');
});

test('a repository that is larger than the limit fails as its checkout', async () => {
  const repository = await rig.repository({ file: '' }, 'yes | head -c 30M > big; git add big; git commit -qm Big');
  const { checks } = await rig.check(repository, { verify: ['true'] });
  expect(checks).toEqual([expect.objectContaining({ stage: 'checkout', outcome: expect.stringContaining('disk_mb') })]);
});

test('freeing the disk removes a crowd of empty files', async () => {
  const agent = await rig.workspace(await rig.repository({ '.gitignore': 'build\n' }), {});
  await agent.sh('mkdir build; cd build; seq 1000 | xargs touch');
  expect(await agent.workspace.freeDisk(5 * 2 ** 20, [])).toHaveLength(900);
});

test("freeing the disk removes what filled it, and keeps the edits, the conversation and set-up's files", async () => {
  const repository = await rig.repository({ '.gitignore': 'deps\nbuild\n', code: 'old' });
  const agent = await rig.workspace(repository, { setup: [write(5, 'deps')] });
  const fill = [
    'echo new > code; echo new > added; mkdir build ~/talk',
    write(2, '~/talk/first'),
    'for n in $(seq 40); do head -c 100K /dev/zero > build/$n; done; chmod 0 build',
    `${write(4, '~/cache')}; ${write(12, 'log')}`,
  ];
  await expect(agent.sh(fill.join('\n'))).rejects.toThrow();

  const removed = await agent.workspace.freeDisk(5 * 2 ** 20, ['talk']);
  expect(removed).toEqual(expect.arrayContaining(['log', '~/cache', expect.stringMatching(/^build\//)]));
  expect(await agent.changes()).toEqual(['A\tadded', 'M\tcode']);
  expect(await agent.sh('ls deps ~/talk/first')).toBe('/home/agent/talk/first\ndeps');
});
