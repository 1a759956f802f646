// Does one job in a checkout, inside a sandbox. The result goes to a file.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply } from './apply.mjs';
import { archiveHome, restoreCheckout, restoreHome } from './archive.mjs';
import { alteredFiles, hasBaseline, keepFirstIndex, markBaseline, markUntouched } from './baseline.mjs';
import { catchUp, clone, keepOnly } from './clone.mjs';
import { freeDisk } from './free-disk.mjs';
import { attempt, overriding } from './git.mjs';
import { replaceInstructions } from './instructions.mjs';
import { dirs, request } from './job.mjs';
import { RESULT_FILE } from './names.mjs';
import { save } from './save.mjs';
import { QUIET } from './scratch-git.mjs';

/** @import { Result } from '../requests.ts' */

/** @returns {Result} */
function perform() {
  switch (request.job) {
    case 'clone':
      clone(request);
      if (request.only) keepOnly(request.only);
      else if (request.setUp !== 'none') keepFirstIndex();
      else if (request.base) markUntouched();
      return request.setUp === 'done' ? afterSetUp(request.base) : {};
    case 'after-set-up':
      return afterSetUp(request.base);
    case 'catch-up':
      catchUp(request.origin);
      return { isDamaged: !hasBaseline(request.base) };
    case 'save':
      archiveHome(request.conversations);
      return request.base ? { saved: save(request.base) } : {};
    case 'restore-home':
      restoreHome();
      return {};
    case 'restore-checkout': {
      const paths = restoreCheckout();
      catchUp(request.origin);
      attempt('git', ['update-index', '-q', '--unmerged', '--refresh']);
      return { paths };
    }
    case 'free-disk':
      return { paths: freeDisk(request) };
    case 'replace-instructions':
      replaceInstructions(request);
      return {};
    case 'apply':
      apply(request);
      return {};
  }
}

/** @param {string | undefined} base */
function afterSetUp(base) {
  const paths = alteredFiles();
  if (base) markBaseline(base);
  return { paths };
}

mkdirSync(join(dirs.temp, 'hooks'));
Object.assign(process.env, overriding({ ...QUIET, 'core.hooksPath': join(dirs.temp, 'hooks') }));
try {
  writeFileSync(join(dirs.exchange, RESULT_FILE), JSON.stringify(perform()));
} catch (error) {
  process.stderr.write(error instanceof Error ? error.message : String(error));
  process.exitCode = 1;
}
