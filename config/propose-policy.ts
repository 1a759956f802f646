import { isYarnBerry, manifestOf, type ProjectFiles, textOf } from './project-files.ts';
import { type Preparation, splitSetup } from './split-setup.ts';

export interface Proposal extends Preparation {
  /** The files that decided it, one for each language found. */
  basis: string[];
  verify: string[];
  /** As `sandbox.allow_hosts` spells them. */
  hosts: string[];
}

/** What one language needs, with all of its preparation in `setup`. */
type Language = Omit<Proposal, 'install'>;

const NODE_CHECKS = ['lint', 'typecheck', 'test'];
const PYPI = ['pypi.org', 'files.pythonhosted.org'];

/** Guesses how to install and check a project. Where it sees no check it proposes none, never one that cannot fail. */
export function proposePolicy(files: ProjectFiles): Proposal {
  const found = [node(files), conda(files) ?? python(files), rust(files), go(files), ruby(files)]
    .filter((language) => language !== undefined)
    .map((language) => ({ ...language, ...splitSetup(language.setup, files) }));
  const all = (key: keyof Proposal): string[] => [...new Set(found.flatMap((proposal) => proposal[key]))];
  return {
    basis: all('basis'),
    install: all('install'),
    setup: all('setup'),
    verify: all('verify'),
    hosts: all('hosts'),
  };
}

function node(files: ProjectFiles): Language | undefined {
  if (files['package.json'] === undefined) return undefined;
  const manifest = manifestOf(files);
  const locks = {
    'pnpm-lock.yaml': 'pnpm',
    'yarn.lock': 'yarn',
    'npm-shrinkwrap.json': 'npm',
    'package-lock.json': 'npm',
  };
  const present = Object.entries(locks).filter(([name]) => files[name] !== undefined);
  const declared = present.find(([, name]) => String(manifest.packageManager).startsWith(`${name}@`));
  const [basis, tool] = declared ?? present[0] ?? ['package.json', 'npm'];
  const lock = basis === 'package.json' ? undefined : files[basis];

  const scriptOf = (name: string): string => String(manifest.scripts?.[name] ?? '');
  const runByTest = ['pretest', 'test', 'posttest'].flatMap((name) => scriptOf(name).split(/[\s;&|]+/));
  // One that rewrites files would pass on other code than the commit's.
  const isCheck = (name: string): boolean =>
    typeof manifest.scripts?.[name] === 'string' &&
    !/^\s*$|no test specified/.test(scriptOf(name)) &&
    (name === 'test' || !(runByTest.includes(name) || /\s--(fix|write)(\s|$)/.test(scriptOf(name))));
  const verify = NODE_CHECKS.filter(isCheck).map((name) => (name === 'test' ? `${tool} test` : `${tool} run ${name}`));
  const needs = { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.workspaces };
  if (lock === undefined && Object.keys(needs).length === 0) return { basis: [basis], setup: [], verify, hosts: [] };

  const settings = textOf(files, '.npmrc', '.yarnrc', '.yarnrc.yml');
  const chosen = hostsAfter(/^(?:registry|npmRegistryServer)[ \t=:"']+/, settings);
  const scoped = hostsAfter(/^(?:"?@[\w.-]+:registry|[ \t]+npmRegistryServer)[ \t=:"']+/, settings);
  const usual = tool === 'yarn' ? 'registry.yarnpkg.com' : 'registry.npmjs.org';
  const resolved = hostsAfter(/(?:"resolved": ?"|^ +resolved "|tarball: ['"]?)(?:git\+)?/, lock);
  const hosts = [...(chosen.length > 0 ? chosen : [usual]), ...scoped, ...resolved];
  return { basis: [basis], setup: [nodeInstall(tool, lock, files)], verify, hosts };
}

function nodeInstall(tool: string, lock: string | undefined, files: ProjectFiles): string {
  if (lock === undefined) return 'npm install --no-package-lock';
  if (tool === 'npm') return 'npm ci';
  return tool === 'yarn' && isYarnBerry(files) ? 'yarn install --immutable' : `${tool} install --frozen-lockfile`;
}

function python(files: ProjectFiles): Language | undefined {
  const requirements = ['requirements.txt', 'requirements-dev.txt'].filter((name) => files[name] !== undefined);
  const isPackage = isPythonPackage(files);
  const basis = ['uv.lock', 'poetry.lock', ...requirements, ...(isPackage ? ['pyproject.toml'] : [])].find(
    (name) => files[name] !== undefined,
  );
  if (!basis) return undefined;
  const text = textOf(files, basis, ...requirements, 'pyproject.toml');
  const hasPytest = usesPytest(files, text);
  const proposal = (setup: string[], interpreter: string, named: string[]): Language => ({
    basis: [basis],
    setup,
    verify: hasPytest ? [`${interpreter} -m pytest`] : [],
    hosts: [...PYPI, ...named],
  });

  const locked = hostsAfter(/\b(?:url|registry|git) = "/, files[basis]);
  if (basis === 'uv.lock') return proposal(['uv sync --locked --all-extras'], 'uv run python', locked);
  if (basis === 'poetry.lock') return proposal(['poetry install --no-interaction'], 'poetry run python', locked);
  const wanted = [...requirements.map((name) => `-r ${name}`), isPackage && '-e .', hasPytest && 'pytest'];
  const install = `.venv/bin/pip install ${wanted.filter(Boolean).join(' ')}`;
  const indexes = hostsAfter(/^(?:-i|--(?:extra-)?index-url)[ =]+/, text);
  return proposal(['python3 -m venv .venv', install], '.venv/bin/python', indexes);
}

function usesPytest(files: ProjectFiles, requirements: string): boolean {
  return /\bpytest\b/.test(requirements) || files['pytest.ini'] !== undefined;
}

function isPythonPackage(files: ProjectFiles): boolean {
  return /^\[(project|build-system)\]/m.test(textOf(files, 'pyproject.toml'));
}

function conda(files: ProjectFiles): Language | undefined {
  const basis = ['environment.yml', 'environment.yaml'].find((name) => files[name] !== undefined);
  if (!basis || files['uv.lock'] !== undefined || files['poetry.lock'] !== undefined) return undefined;
  const text = textOf(files, basis);
  // pip is the commoner tool, so it wins unless the environment includes its list.
  if (files['requirements.txt'] !== undefined && !text.includes('requirements.txt')) return undefined;
  const python = 'micromamba run --prefix ~/env python';
  const isPackage = isPythonPackage(files);
  return {
    basis: [basis],
    setup: [
      `micromamba create --yes --prefix ~/env --file ${basis}`,
      ...(isPackage ? [`${python} -m pip install -e .`] : []),
    ],
    verify: usesPytest(files, text + textOf(files, 'requirements.txt')) ? [`${python} -m pytest`] : [],
    hosts: [
      'conda.anaconda.org',
      ...(/^\s*- defaults\b/m.test(text) ? ['repo.anaconda.com'] : []),
      ...(isPackage || /^\s*- pip:/m.test(text) ? PYPI : []),
      ...hostsAfter(/^\s*- /, text),
    ],
  };
}

function rust(files: ProjectFiles): Language | undefined {
  if (files['Cargo.toml'] === undefined) return undefined;
  const lock = files['Cargo.lock'];
  const locked = lock === undefined ? '' : ' --locked';
  return {
    basis: [lock === undefined ? 'Cargo.toml' : 'Cargo.lock'],
    setup: [`cargo fetch${locked}`],
    verify: [`cargo test${locked}`],
    hosts: ['index.crates.io', 'static.crates.io', ...hostsAfter(/^source = "(?:sparse|git)\+/, lock)],
  };
}

function go(files: ProjectFiles): Language | undefined {
  if (files['go.mod'] === undefined) return undefined;
  const hosts = ['proxy.golang.org', 'sum.golang.org'];
  return { basis: ['go.mod'], setup: ['go mod download'], verify: ['go test ./...'], hosts };
}

function ruby(files: ProjectFiles): Language | undefined {
  const lock = files['Gemfile.lock'];
  if (lock === undefined) return undefined;
  const remotes = hostsAfter(/^ +remote: /, lock);
  const rake = files.Rakefile === undefined ? [] : ['bundle exec rake test'];
  return {
    basis: ['Gemfile.lock'],
    // The system's gem folder is read-only in the sandbox.
    setup: ['bundle config set --global path "$HOME/.bundle/gems"', 'bundle install'],
    verify: /^ +rspec-core /m.test(lock) ? ['bundle exec rspec'] : rake,
    hosts: remotes.includes('rubygems.org') ? [...remotes, 'index.rubygems.org'] : remotes,
  };
}

/** The hosts of the URLs that follow `lead`. Other URLs, such as a package's funding page, are no source. */
function hostsAfter(lead: RegExp, text = ''): string[] {
  return [...text.matchAll(new RegExp(`${lead.source}(https?://[^\\s"',/]+)`, 'gm'))].flatMap(([, address = '']) => {
    const url = URL.parse(address);
    if (!url || !/^([\w.-]+|\[[\da-f:]+\])$/.test(url.hostname)) return [];
    return url.protocol === 'http:' && !url.port ? `${url.hostname}:80` : url.host;
  });
}
