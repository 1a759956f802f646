import { startRegistry } from '../support/npm-registry.ts';
import { useRig } from '../workspaces/rig.ts';

let registry;
const rig = useRig(async () => {
  registry = await startRegistry();
  return { sandbox: { allow_hosts: [registry.host] } };
});
afterAll(() => registry.close());

const json = (value) => JSON.stringify(value);
const ADDS = 'console.log(require("add-numbers")(require("numbers"), 2))';
const workspace = (version) => ({
  '.npmrc': registry.files['.npmrc'],
  '.gitignore': 'node_modules\n',
  'package.json': json({ name: 'root', private: true, workspaces: ['packages/*'] }),
  'pnpm-workspace.yaml': `packages: [packages/*]\nregistry: ${registry.url}/\n`,
  'packages/numbers/package.json': json({ name: 'numbers', version: '1.0.0' }),
  'packages/numbers/index.js': 'module.exports = 1',
  'packages/app/package.json': json({
    name: 'app',
    version: '1.0.0',
    dependencies: { numbers: version, 'add-numbers': '1.0.0' },
  }),
  'packages/app/main.js': ADDS,
});

/** The second checkout has other sources, and must not see what the first did to its dependency. */
async function expectKept(repository, policy, { spoil, edit }) {
  const first = await rig.check(repository, { ...policy, verify: [`${policy.verify}; ${spoil}`] });
  expect(first).toMatchObject({ output: '3\n', altered: [] });
  const requests = registry.requests.length;
  await repository.push(`${edit}; git commit -qam Edit`);
  const second = await rig.check(repository, { ...policy, verify: [policy.verify] });
  expect(second.checks[0].outcome).toBe('passed earlier, on the same inputs');
  expect(second.output).toBe('42\n');
  expect(registry.requests).toHaveLength(requests);
}

test.each([
  ['npm', 'npm install', '1.0.0', 'npm exec --workspace app --call'],
  ['pnpm', 'pnpm install', 'workspace:*', 'pnpm --silent --filter app exec sh -c'],
  ['yarn', 'yarn install', '1.0.0', 'cd packages/app; 2> /dev/null yarn --silent exec sh -- -c'],
])(
  "a workspace of %s is installed once, and links to each checkout's own sources",
  async (_, install, version, exec) => {
    const spoil = `cd /workspace/packages/app; echo 'throw 1' > "$(node -p 'require.resolve("add-numbers")')"`;
    const edit = 'echo "module.exports = 40" > packages/numbers/index.js';
    const policy = { install: [install], verify: `${exec} 'node main.js'` };
    await expectKept(await rig.repository(workspace(version)), policy, { spoil, edit });
    expect(registry.requests.filter((path) => path.endsWith('.tgz'))).not.toEqual([]);
  },
);

test("a Python environment's scripts work in every copy", async () => {
  const files = {
    'requirements.txt': './wheels/adder-1-py3-none-any.whl\n',
    'left.txt': '1',
    'adder.py': 'def main():\n    print(int(open("left.txt").read()) + 2)\n',
    'adder-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: adder\nVersion: 1\n',
    'adder-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'adder-1.dist-info/entry_points.txt': '[console_scripts]\nadd = adder:main\n',
    'adder-1.dist-info/RECORD': '',
  };
  const pack =
    'mkdir wheels; python3 -m zipfile -c wheels/adder-1-py3-none-any.whl adder*; rm -r adder*; git add -A; git commit -qm Wheel';
  const policy = {
    install: ['python3 -m venv ~/venv', '~/venv/bin/pip install --quiet --no-index -r requirements.txt'],
    install_inputs: ['requirements.txt', 'wheels'],
    verify: '~/venv/bin/add',
  };
  const spoil = 'rm -r ~/venv/lib/*/site-packages/adder.py';
  await expectKept(await rig.repository(files, pack), policy, { spoil, edit: 'echo 40 > left.txt' });
});
