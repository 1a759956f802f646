import { attempt } from 'es-toolkit';
/** The files at a repository's root that a proposal is made from. */
export const PROJECT_FILES = [
  ...['package.json', 'package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml', 'yarn.lock'],
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', 'binding.gyp'],
  ...['pyproject.toml', 'uv.lock', 'poetry.lock', 'requirements.txt', 'requirements-dev.txt', 'pytest.ini'],
  ...['environment.yml', 'environment.yaml'],
  ...['Cargo.toml', 'Cargo.lock', 'go.mod', 'Gemfile', 'Gemfile.lock', 'Rakefile'],
];

/** Contents by name, of those of `PROJECT_FILES` that exist. */
export type ProjectFiles = Record<string, string | undefined>;

export function textOf(files: ProjectFiles, ...names: string[]): string {
  return names.map((name) => files[name] ?? '').join('\n');
}

type Manifest = Record<string, Record<string, unknown> | undefined>;

/** A broken package.json may be the very thing that the agent is asked to mend. */
export function manifestOf(files: ProjectFiles): Manifest {
  return attempt<Manifest, Error>(() => JSON.parse(textOf(files, 'package.json').trim()))[1] ?? {};
}

export function isYarnBerry(files: ProjectFiles): boolean {
  return /^__metadata:/m.test(textOf(files, 'yarn.lock'));
}
