// Does one job in a checkout, inside a sandbox. The request comes on standard input, and the result goes to a file.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply } from './apply.mjs';
import { archiveHome, restoreCheckout, restoreHome } from './archive.mjs';
import { alteredFiles, hasBaseline, keepFirstIndex, markBaseline, markUntouched } from './baseline.mjs';
import { catchUp, clone, keepOnly } from './clone.mjs';
import { freeDisk } from './free-disk.mjs';
import { attempt, overriding } from './git.mjs';
import { RESULT_FILE } from './names.mjs';
import { save } from './save.mjs';
import { QUIET } from './scratch-git.mjs';

/** @import { Places, Request, Result } from '../requests.ts' */

/**
 * @param {Request} request
 * @param {Places} places
 * @returns {Result}
 */
function perform(request, places) {
  switch (request.job) {
    case 'clone':
      clone(request, places);
      if (request.only) keepOnly(request.only);
      else if (request.setUp !== 'none') keepFirstIndex(places);
      else if (request.base) markUntouched(places);
      return request.setUp === 'done' ? afterSetUp(request.base, places) : {};
    case 'after-set-up':
      return afterSetUp(request.base, places);
    case 'catch-up':
      catchUp(request.origin, places);
      return { isDamaged: !hasBaseline(request.base, places) };
    case 'save':
      archiveHome(request.conversations, places);
      return request.base ? { saved: save(request.base, places) } : {};
    case 'restore-home':
      restoreHome(places);
      return {};
    case 'restore-checkout': {
      const paths = restoreCheckout(places);
      catchUp(request.origin, places);
      attempt('git', ['update-index', '-q', '--unmerged', '--refresh']);
      return { paths };
    }
    case 'free-disk':
      return { paths: freeDisk(request, places) };
    case 'apply':
      apply(request, places);
      return {};
  }
}

/**
 * @param {string | undefined} base
 * @param {Places} places
 */
function afterSetUp(base, places) {
  const paths = alteredFiles(places);
  if (base) markBaseline(base, places);
  return { paths };
}

/** @type {{ request: Request, places: Places }} */
const { request, places } = JSON.parse(readFileSync(0, 'utf8'));
mkdirSync(join(places.temp, 'hooks'));
Object.assign(process.env, overriding({ ...QUIET, 'core.hooksPath': join(places.temp, 'hooks') }));
try {
  writeFileSync(join(places.exchange, RESULT_FILE), JSON.stringify(perform(request, places)));
} catch (error) {
  process.stderr.write(error instanceof Error ? error.message : String(error));
  process.exitCode = 1;
}
