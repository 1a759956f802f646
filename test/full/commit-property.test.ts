import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { shell, useRig } from '../workspaces/rig.ts';

const rig = useRig();
const RUNS = Number(process.env.PROPERTY_RUNS ?? 8);

const FILES = {
  a: 'a\n',
  lock: 'old\n',
  'src/b': 'b\n',
  'src/c.log': 'c\n',
  'cache/d': 'd\n',
  'twin/b': 't\n',
  '.gitignore': 'out\n',
};
/** What set-up writes: a tracked file, a new one and an ignored one. */
const MADE = ['lock', 'made', 'out/e'];
const SET_UP = `mkdir out; for path in ${MADE.join(' ')}; do echo "set-up $path" > $path; done`;

const file = fc.constantFrom(
  ...Object.keys(FILES).slice(0, -1),
  ...MADE,
  'new',
  'src/new.log',
  'out/new',
  'a/inner',
  'src',
);
const path = fc.oneof(file, fc.constantFrom('.', 'cache', 'out'));
const rules = fc.constantFrom('.gitignore', 'src/.gitignore', '.git/info/exclude', '$HOME/.config/git/ignore');
const pattern = fc.constantFrom('*.log', 'cache', 'new', '!new', 'made', 'lock', '!out', 'src/', '*');
const filled = (template, ...parts) => fc.tuple(...parts).map((values) => template(...values));

/** Clears the way first, as a file may stand where a folder is wanted, or the reverse. */
const writing = (target, text) =>
  `[ -d "$(dirname ${target})" ] || rm -f "$(dirname ${target})"; mkdir -p "$(dirname ${target})"; [ ! -d ${target} ] && [ ! -L ${target} ] || rm -r ${target}; echo ${text} > ${target}`;

const step = fc.oneof(
  { weight: 6, arbitrary: filled(writing, file, fc.nat(9)) },
  { weight: 2, arbitrary: filled((target) => `rm -rf ${target}`, file) },
  filled((from, to) => `mv -T ${from} ${to}`, file, fc.constantFrom('a', 'new', 'src/b', 'out/new')),
  filled(
    (from, to) => `rm -r ${to}; mv -T ${from} ${to}`,
    fc.constantFrom('src', 'cache'),
    fc.constantFrom('twin', 'src'),
  ),
  filled((target) => `[ -L ${target} ] || chmod +x ${target}`, fc.constantFrom('a', 'new', 'src/b')),
  filled((target) => `ln -sfT lock ${target}`, fc.constantFrom('a', 'new', 'src/b')),
  {
    weight: 3,
    arbitrary: filled((where, rule) => `mkdir -p "$(dirname ${where})"; echo '${rule}' >> ${where}`, rules, pattern),
  },
  filled((where) => `rm -f ${where}`, rules),
  {
    weight: 6,
    arbitrary: filled(
      (command, target) => `git ${command} -- ${target}`,
      fc.constantFrom(
        'add',
        'add -f',
        'add -N',
        'rm -rf --cached',
        'rm -rf',
        'reset',
        'checkout',
        'update-index --assume-unchanged',
        'update-index --skip-worktree',
      ),
      path,
    ),
  },
  fc.constantFrom('git commit -m Interim', 'git stash', 'git stash pop', 'git reset --hard'),
  { weight: 3, arbitrary: fc.constantFrom('checkpoint', 'crash') },
);

/** Git refuses many of these steps, and that is part of the sequence. */
const script = (steps) => `${steps.map((each) => `( ${each} ) > /dev/null 2>&1 || true`).join('\n')}\ntrue`;

/** `git add -A` in an ordinary clone. Set-up's files are then taken back, unless they were edited or staged. */
function plainGit(repository, hasSetUp, steps) {
  const folder = mkdtempSync(join(rig.dir, 'plain-'));
  const takeBack = MADE.map(
    (made) =>
      `if [ -f ${made} ] && [ "$(cat ${made})" = "set-up ${made}" ] && ! grep -qx ${made} ../staged; then git reset -q $base -- ${made}; fi`,
  );
  return shell(
    folder,
    `export HOME=$PWD/home; unset GIT_CONFIG_GLOBAL; mkdir home; git clone -q ${repository.folder} tree; cd tree; base=$(git rev-parse HEAD)
    ${hasSetUp ? SET_UP : ''}
    ${script(steps)}
    git diff-index --cached --name-only $base > ../staged
    git add -A
    ${hasSetUp ? takeBack.join('\n') : ''}
    git write-tree`,
  );
}

async function underControl(repository, hasSetUp, steps) {
  const policy = { setup: hasSetUp ? [SET_UP] : [] };
  let agent = await rig.workspace(repository, policy);
  let waiting = [];
  for (const each of steps) {
    if (each !== 'checkpoint' && each !== 'crash') {
      waiting.push(each);
      continue;
    }
    await agent.sh(script(waiting));
    waiting = [];
    const saved = await agent.save();
    if (each === 'crash') agent = await rig.resume(repository, policy, saved);
  }
  await agent.sh(script(waiting));
  return (await agent.save()).tree;
}

test(
  "Control's tree is plain git's, whatever the edits, ignore rules, index commands, checkpoints and crashes",
  async () => {
    const repository = await rig.repository(FILES);
    await fc.assert(
      fc.asyncProperty(fc.boolean(), fc.array(step, { minLength: 15, maxLength: 30 }), async (hasSetUp, steps) => {
        const edits = steps.filter((each) => each !== 'checkpoint' && each !== 'crash');
        expect(await underControl(repository, hasSetUp, steps)).toBe(plainGit(repository, hasSetUp, edits));
      }),
      { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: RUNS, endOnFailure: true },
    );
  },
  RUNS * 15_000,
);
