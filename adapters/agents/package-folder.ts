import { realpathSync } from 'node:fs';
import { findPackageJSON } from 'node:module';
import { dirname, join } from 'node:path';

/** Where Node finds a package from a folder, whatever the package exports. Throws when it is not installed. */
export function packageFolder(name: string, from: string = import.meta.dirname): string {
  const manifest = findPackageJSON(name, join(from, 'package.json'));
  if (!manifest) throw new Error(`the package ${name} is not installed`);
  return realpathSync(dirname(manifest));
}
