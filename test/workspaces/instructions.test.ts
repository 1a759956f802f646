import { takeBaseInstructions } from '../../activities/contract/review-material.ts';
import { signal, useRig } from './rig.ts';

const rig = useRig();
const pin = (path, digit) => `git update-index --add --cacheinfo 160000,${digit.repeat(40)},${path}`;

test("a reviewer's checkout has the base's instructions, however the change reaches them", async () => {
  const files = Object.fromEntries(
    ['docs/guide.md', 'gone/AGENTS.md', 'linked/AGENTS.md', 'größe/CLAUDE.md', 'folder/AGENTS.md'].map((path) => [
      path,
      `base ${path}\n`,
    ]),
  );
  const repository = await rig.repository(
    files,
    `ln -s docs/guide.md AGENTS.md; ln -s ../outside CLAUDE.md; git add -A
    ${pin('kept', '1')}; ${pin('moved', '1')}; git commit -qm Base`,
  );
  const base = repository.head;
  await repository.push(`git rm -rq gone linked folder; mkdir -p folder/AGENTS.md
    echo planted | tee docs/guide.md docs/AGENTS.md größe/CLAUDE.md folder/AGENTS.md/file
    ln -s docs linked; ln -s docs/guide.md AGENTS.override.md; git add -A
    ${pin('kept', '1')}; ${pin('moved', '2')}; git commit -qm Change`);
  const reviewer = await rig.workspace(repository, { submodules: false });
  await reviewer.sh('echo "base kept" > kept/AGENTS.md; echo planted > moved/AGENTS.md');

  // A resumed session does it again.
  for (const _ of [1, 2]) await takeBaseInstructions(reviewer.workspace.checkout, base, signal);
  const found = await reviewer.sh("find -L . -name 'AGENTS*.md' -o -name CLAUDE.md | LC_ALL=C sort | xargs grep ''");
  expect(found.split('\n')).toEqual([
    './AGENTS.md:base docs/guide.md',
    './folder/AGENTS.md:base folder/AGENTS.md',
    './gone/AGENTS.md:base gone/AGENTS.md',
    './größe/CLAUDE.md:base größe/CLAUDE.md',
    './kept/AGENTS.md:base kept',
  ]);
  expect(await reviewer.sh('git rev-parse HEAD; cat docs/guide.md')).toBe(`${repository.head}\nplanted`);
});
