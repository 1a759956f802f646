import picomatch from 'picomatch';
import type { Staging } from './staging.ts';

const LOCK_FILES = [
  '{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,packages.lock.json}',
  '{go.sum,go.work.sum,pylock.toml,conda-lock.yml,Package.resolved,gradle.lockfile,.terraform.lock.hcl}',
  '*.lock',
];
const USUALLY_GENERATED = [
  '*.min.{js,css}',
  '*.{js,css}.map',
  '*.pb.{go,cc,h}',
  '*_pb2.{py,pyi}',
  '*_pb2_grpc.py',
  '*.generated.*',
];

const isGeneratedByName = picomatch([...LOCK_FILES, ...USUALLY_GENERATED], { dot: true, basename: true });

/** Those of the paths that are lock files or generated. The base's attributes count, as a change could mark its own files. */
export async function generatedAmong(
  staging: Staging,
  base: string,
  paths: string[],
  readsAttributes: boolean,
): Promise<Set<string>> {
  const generated = new Set(paths.filter((path) => isGeneratedByName(path)));
  if (!readsAttributes) return generated;
  await staging.git(['read-tree', base]);
  const listing = await staging.git(
    ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated'],
    paths.map((path) => `${path}\0`).join(''),
  );
  for (const [, path = '', value] of listing.matchAll(/([^\0]*)\0linguist-generated\0([^\0]*)\0/g)) {
    if (value === 'set' || value === 'true') generated.add(path);
    if (value === 'unset' || value === 'false') generated.delete(path);
  }
  return generated;
}
