// `install` sees only manifests, lock files and tool settings. Whatever needs the sources has to stay in `setup`.
import { attempt } from 'es-toolkit';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { isYarnBerry, manifestOf, type ProjectFiles, textOf } from './project-files.ts';

export interface Preparation {
  install: string[];
  setup: string[];
}

type Split = (command: string, files: ProjectFiles) => Preparation;

const cached = (command: string): Preparation => ({ install: [command], setup: [] });
const uncached = (command: string): Preparation => ({ install: [], setup: [command] });

const FLAGS = '( --?[\\w=-]+)*';
const SPLITS: [string, Split][] = [
  [`(npm (ci|install|i)|pnpm (install|i)|yarn( install)?)${FLAGS}`, node],
  ['(python3? -m|uv) venv [\\w.]+', cached],
  ['([\\w.]+/bin/)?(python3? -m )?pip3? install( [\\w.=/-]+)+', pip],
  [`uv sync${FLAGS}`, uv],
  [`poetry install${FLAGS}`, poetry],
  ['(micromamba|(mamba|conda) env) create [\\w ~$"./-]*(-f|--file) environment\\.ya?ml[\\w ~$"./-]*', conda],
  ['go mod download', cached],
  // Cargo refuses a manifest whose targets have no source file.
  [`cargo fetch${FLAGS}`, uncached],
  ['bundle config set [\\w ~$"./-]+', cached],
  [`bundle install${FLAGS}`, bundler],
];

/** Moves to `install` what can go there. Once a command stays, so do the later ones, which may depend on it. */
export function splitSetup(commands: string[], files: ProjectFiles): Preparation {
  const [line = '', ...later] = commands;
  // What follows && can be a command of its own, unless it also runs when the first has failed.
  const [, command = line, chained] = /^([^&]+?) +&& +([^|;\n]+)$/.exec(line) ?? [];
  const [, split] = SPLITS.find(([pattern]) => new RegExp(`^${pattern}$`).test(command)) ?? [];
  if (!split) return { install: [], setup: commands };
  const first = split(command, files);
  if (first.install.length === 0) return { install: [], setup: commands };
  const rest = splitSetup(chained ? [chained, ...later] : later, files);
  return { install: [...first.install, ...rest.install], setup: [...first.setup, ...rest.setup] };
}

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];
const PREPARE_SCRIPTS = ['prepublish', 'preprepare', 'prepare', 'postprepare'];
/** A package in a local file or folder, or a patch that is not where the default inputs look. */
const LOCAL_PACKAGE = /["'@ ](file|portal|exec):\S|["' #](?![\w.~/]*patches\/)[\w.~/@+-]+\.(patch|diff)\b/;
/** npm only links to a folder, and its older lock files name each workspace so. */
const LINKED_FOLDER = /"file:[^"]*(?<!\.tgz|\.tar|\.tar\.gz)"/g;

function node(command: string, files: ProjectFiles): Preparation {
  const manifest = manifestOf(files);
  const [tool = ''] = command.split(' ');
  const locks = { npm: ['package-lock.json', 'npm-shrinkwrap.json'], pnpm: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'] };
  const lock = textOf(files, ...(tool === 'npm' || tool === 'pnpm' ? locks[tool] : ['yarn.lock']));
  const { dependencies, devDependencies, optionalDependencies, pnpm } = manifest;
  const wanted = JSON.stringify([dependencies, devDependencies, optionalDependencies, pnpm]);
  if (LOCAL_PACKAGE.test(wanted + (tool === 'npm' ? lock.replace(LINKED_FOLDER, '') : lock))) return uncached(command);
  if (/ignore-scripts(\s*=\s*true| |$)/m.test(`${command}\n${textOf(files, '.npmrc')}`)) return cached(command);

  const has = (name: string): boolean => typeof manifest.scripts?.[name] === 'string';
  // The workspaces' own manifests are not read, so any of them may have scripts.
  const hasWorkspaces = !!manifest.workspaces || /^packages:/m.test(textOf(files, 'pnpm-workspace.yaml'));
  const builds = hasWorkspaces || INSTALL_SCRIPTS.some(has) || files['binding.gyp'] !== undefined;
  if (!builds && !PREPARE_SCRIPTS.some(has)) return cached(command);

  if (tool === 'yarn' && isYarnBerry(files)) {
    return builds ? { install: [`${command} --mode=skip-build`], setup: [command] } : cached(command);
  }
  const install = [`${command} --ignore-scripts`];
  if (tool === 'yarn') return { install, setup: [command] };
  if (tool === 'pnpm') return { install, setup: ['pnpm rebuild --recursive --pending'] };
  // `npm rebuild` runs every script but these of the root.
  const prepare = ['prepublish', 'prepare'].filter(has).map((name) => `npm run ${name}`);
  return builds
    ? { install, setup: ['npm rebuild', ...prepare] }
    : { install: [...install, 'npm rebuild'], setup: prepare };
}

const withDependencies = z.object({ project: z.object({ dependencies: z.array(z.string()).min(1) }) });
const PRINT_DEPENDENCIES = `-c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\\n')"`;
/** A line of a requirements list that names a path, or another list that the default inputs lack. */
const LOCAL_REQUIREMENT =
  /^[\s"'-]*((e|editable)[ =]*)?(\.|file:|\w[\w-]*\/)|@ *file:|^[\s-]*-(r|c|f|find-links)[ =]+(?!\S*(requirements|constraints|https?:))/m;

function pip(command: string, files: ProjectFiles): Preparation {
  const [tool = '', all = ''] = command.split(/(?<= install) /);
  const others = all.replace(/(^| )(-e )?\.(?= |$)/, '').trim();
  const lists = [...others.matchAll(/(?:^| )-r (\S+)/g)].map(([, name = '']) => files[name]);
  const hasPaths = /(^| )(\.|-e|-c|-f|--constraint|--requirement)|\/|\.whl/.test(others);
  if (hasPaths || lists.some((list) => list === undefined || LOCAL_REQUIREMENT.test(list))) return uncached(command);
  if (others === all) return cached(command);

  const project = attempt(() => parseToml(textOf(files, 'pyproject.toml')))[1];
  const listed = withDependencies.safeParse(project).data?.project.dependencies;
  const isListed = listed && !listed.some((dependency) => LOCAL_REQUIREMENT.test(dependency));
  const install = isListed
    ? // Before Python 3.11 nothing is printed, and `setup` installs them.
      `${tool} ${others} -r <(python3 ${PRINT_DEPENDENCIES})`.replace('  ', ' ')
    : /(^| )\w/.test(others) && `${tool} ${others}`;
  return { install: install ? [install] : [], setup: [command] };
}

function uv(command: string, files: ProjectFiles): Preparation {
  if (files['uv.lock'] === undefined) return uncached(command);
  // Checking the lock file can mean building the project, to learn its version.
  const frozen = `${command.replace(/ --(locked|frozen)\b/g, '')} --frozen --no-install-local`;
  return { install: [frozen], setup: [command] };
}

function poetry(command: string, files: ProjectFiles): Preparation {
  // Poetry opens these even when it leaves the project itself out.
  const opensFiles = /^(type = "file"|license *= *\{ *file)/m.test(textOf(files, 'poetry.lock', 'pyproject.toml'));
  if (opensFiles) return uncached(command);
  return { install: [`${command.replace(' --no-root', '')} --no-root --no-directory`], setup: [command] };
}

function conda(command: string, files: ProjectFiles): Preparation {
  const needs = textOf(files, 'environment.yml', 'environment.yaml').match(/^\s+- .*/gm) ?? [];
  const lists = /-r /.test(needs.join()) ? textOf(files, 'requirements.txt', 'requirements-dev.txt') : '';
  return (LOCAL_REQUIREMENT.test([...needs, lists].join('\n')) ? uncached : cached)(command);
}

function bundler(command: string, files: ProjectFiles): Preparation {
  const readsFiles = /^PATH$|\b(gemspec|require_relative|eval_gemfile|File\.)/m;
  return (readsFiles.test(textOf(files, 'Gemfile', 'Gemfile.lock')) ? uncached : cached)(command);
}
