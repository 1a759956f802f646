import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { findProgram } from '../../sandbox/host-paths.ts';
import { packageFolder } from '../package-folder.ts';

const PACKAGE = '@anthropic-ai/claude-code';
const IN_PACKAGE = new RegExp(`^.*/node_modules/${PACKAGE}(?=/|$)`);

/** The native program: from the npm package beside Control, or else the `claude` on the PATH. */
export function findClaude(): string | undefined {
  const [, beside] = attempt<string, Error>(() => packageFolder(PACKAGE));
  const found = beside ?? findProgram('claude', process.env.PATH ?? '');
  if (!found) return undefined;
  const real = realpathSync(found);
  const wrapper = IN_PACKAGE.exec(real)?.[0];
  // Where npm ran no install script, the package's own `claude` is only a stub.
  return wrapper ? join(packageFolder(`${PACKAGE}-${process.platform}-${process.arch}`, wrapper), 'claude') : real;
}
