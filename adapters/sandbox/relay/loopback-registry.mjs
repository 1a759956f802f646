import { readFileSync, statSync } from 'node:fs';

const REGISTRY = /(?:registry *= *|"resolved": *)"?https?:\/\/(?:localhost|127\.0\.0\.1):(\d+)/g;
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/**
 * Whether the project in the working directory installs from a loopback port that is not allowed.
 * @param {import('../sandbox.ts').HostPort[]} allowed
 */
export function namesRefusedLoopbackRegistry(allowed) {
  return ['.npmrc', 'package-lock.json']
    .flatMap((file) => [...textOf(file).matchAll(REGISTRY)])
    .some(([, port]) => !allowed.some((each) => each.port === Number(port)));
}

/** @param {string} file */
function textOf(file) {
  try {
    const found = statSync(file);
    return found.isFile() && found.size <= MAX_FILE_BYTES ? readFileSync(file, 'latin1') : '';
  } catch {
    return '';
  }
}
