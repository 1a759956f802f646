// The files that define a check, or can take the place of its runner, going by their names.

import { posix } from 'node:path';
import { matcher } from '../git/changes.ts';

const RUNNERS = ['jest', 'vitest', 'mocha', 'ava', 'playwright', 'cypress', 'karma', 'pytest', 'tap'];
export const TEST_RUNNER = new RegExp(`^(${RUNNERS.join('|')}|bats|rspec|unittest)$`);

/** Programs that a check relies on without naming them. */
export const TOOLS = [...RUNNERS, 'node', 'npm', 'npx', 'sh', 'bash', 'python', 'python3', 'eslint', 'tsc', 'biome'];

const atAnyDepth = (names: string[]): ((path: string) => boolean) => matcher(names.map((name) => `**/${name}`));

export const isMakefile = atAnyDepth(['{GNUmakefile,Makefile,Makefile.*,*.mk}']);

export const isRunnerSettings = atAnyDepth([
  `{${RUNNERS.join(',')},vite}{,.*,-*}.{config,conf,setup,workspace,preset,base,shared}.*`,
  '{jest.config.*.*,vitest.config.*.*,jest-{setup,preset}.*,setupTests.*,.mocharc*,.taprc,node.config.json}',
]);

const isOtherSettings = atAnyDepth([
  // What starts the runner
  '{justfile,Taskfile.{yml,yaml},Rakefile,turbo.json,nx.json,lerna.json,noxfile.py,tox.ini,bunfig.toml,.yarnrc,.pnpmfile.*}',
  // What it loads
  '{conftest.py,pytest.{ini,toml},.pytest.{ini,toml},sitecustomize.py,usercustomize.py,*.pth,entry_points.txt}',
  '{.babelrc*,babel.config.*,.swcrc,tsconfig*.json,jsconfig.json,.env,.env.test*,.rspec,phpunit.xml*}',
  '{.coveragerc,.nycrc*,.c8rc*,nyc.config.*}',
  // Linters and type checkers, also as a monorepo's shared packages
  '{tsconfig,{eslint,typescript,jest,vitest}-{config,presets}}/**/!(package).{json,js,cjs,mjs,ts}',
  '{.eslint{rc*,ignore},eslint.config.*,.prettier{rc*,ignore},prettier.config.*,biome.json*,.oxlintrc*,knip.*}',
  '{.stylelint{rc*,ignore},stylelint.config.*,.markdownlint*,.editorconfig,.gitignore,.shellcheckrc,.yamllint*}',
  '{ruff.toml,.ruff.toml,.flake8,.pylintrc,pylintrc,mypy.ini,.mypy.ini,pyrightconfig.json,.pre-commit-config.yaml}',
  '{.golangci.*,clippy.toml,.clippy.toml,rustfmt.toml,.rustfmt.toml,.rubocop*.yml}',
]);

export const isInstalledTool = atAnyDepth([
  '{node_modules,.venv,venv,site-packages}/**',
  `patches/{,@}{${RUNNERS.join(',')},expect,chai}[+@_]*`,
]);

export function isSettings(path: string): boolean {
  return isMakefile(path) || isRunnerSettings(path) || isOtherSettings(path);
}

/** `python -m` looks in the current folder first, also for what a runner imports. */
const PYTHON_MODULES = [
  ...['pytest', '_pytest', 'pluggy', 'iniconfig', 'packaging', 'pygments', 'unittest', 'coverage'],
  ...['argparse', 'ast', 'bisect', 'dataclasses', 'decimal', 'difflib', 'fnmatch', 'inspect', 'json', 'logging'],
  ...['pathlib', 'platform', 'pprint', 'random', 'shlex', 'shutil', 'signal', 'tempfile', 'textwrap', 'traceback'],
];

/** Whether a new file could be found in place of a program or a Python module, or make a Make target look done. */
export function shadows(path: string, programs: Set<string>): boolean {
  const [, folder, module = ''] = /^(.*?\/)?([^/]+?)(?:\/__(?:init|main)__)?\.pyc?$/.exec(path) ?? [];
  if (module)
    return (
      /^(pytest|_pytest)$/.test(module) ||
      (!folder && (programs.has(`${module}.py`) || PYTHON_MODULES.includes(module)))
    );
  return programs.has(posix.basename(path));
}
