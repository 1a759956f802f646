// Gives a reviewer's checkout the base's instructions for agents. HEAD stays as it is, and so does the change's diff.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { namesIn, parentsOf, remove, statOf } from './files.mjs';
import { asBytes, GITLINK, git } from './git.mjs';

/** @import { InstructionsRequest } from '../requests.ts' */

/** @param {InstructionsRequest} request */
export function replaceInstructions({ base, names, files }) {
  const pins = submodulesOf(base);
  const unchanged = [...submodulesOf('HEAD')].flatMap(([path, pin]) => (pins.get(path) === pin ? path : []));
  const folders = [''];
  for (const folder of folders) {
    // Looked up by name, as the agents do, since some file systems ignore case.
    for (const name of names) if (!statOf(folder + name)?.isDirectory()) remove(folder + name);
    for (const name of namesIn(folder || '.')) {
      const path = folder + name;
      if (name !== '.git' && !unchanged.includes(path) && statOf(path)?.isDirectory()) folders.push(`${path}/`);
    }
  }
  for (const { path, text } of files) {
    // The change may have put a file or a link where the folder was.
    if (parentsOf(asBytes(path)).some((parent) => statOf(parent)?.isDirectory() === false)) continue;
    remove(asBytes(path));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  // The diff is now all that shows an edit to them, so the change's .gitattributes must not hide it there.
  writeFileSync('.git/info/attributes', names.map((name) => `${name} diff\n`).join(''));
}

/** @param {string} commit */
function submodulesOf(commit) {
  const entries = git(['ls-tree', '-r', '-d', '-z', commit]).matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g);
  return new Map([...entries].filter(([, mode]) => mode === GITLINK).map(([, , pin, path = '']) => [path, pin]));
}
