import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, once } from 'es-toolkit';
import { packageFolder } from '../package-folder.ts';

export const PACKAGE = '@earendil-works/pi-coding-agent';

/** What Pi's bundle loads from outside itself: the extension loader, the image resizer and the script engine. */
const UNBUNDLED = ['jiti', '@silvia-odwyer/photon-node', 'quickjs-wasi'];

/** Host folders, by the package's name. */
export type Packages = ReadonlyMap<string, string>;

export function packagesOfBundle(): Packages {
  const pi = packageFolder(PACKAGE);
  return new Map([[PACKAGE, pi], ...UNBUNDLED.map((name) => [name, packageFolder(name, pi)] as const)]);
}

/** Pi's package and all that it depends on, for an extension that imports it. */
export const packagesOfLibrary = once((): Packages => {
  const packages = new Map([[PACKAGE, packageFolder(PACKAGE)]]);
  const folders = new Set(packages.values());
  for (const folder of folders) {
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    for (const name of Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies })) {
      // An optional one may be for another platform.
      const [, found] = attempt<string, Error>(() => packageFolder(name, folder));
      if (!found) continue;
      const comesWithAnother = [...packages.values()].some((other) => found.startsWith(`${other}/node_modules/`));
      if (!comesWithAnother && !packages.has(name)) packages.set(name, found);
      folders.add(found);
    }
  }
  return packages;
});
