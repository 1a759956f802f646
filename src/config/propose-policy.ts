/** The files at a repository's root that a proposal is made from. */
export const PROJECT_FILES = [
  ...['package.json', 'package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock'],
  ...['.npmrc', '.yarnrc', '.yarnrc.yml'],
  ...['pyproject.toml', 'uv.lock', 'poetry.lock', 'requirements.txt', 'requirements-dev.txt', 'pytest.ini'],
  ...['Cargo.toml', 'Cargo.lock', 'go.mod', 'Gemfile.lock', 'Rakefile'],
];

/** Contents by name, of those of `PROJECT_FILES` that exist. */
export type ProjectFiles = Record<string, string | undefined>;

export interface Proposal {
  /** The files that decided it, one for each language found. */
  basis: string[];
  setup: string[];
  verify: string[];
  /** As `sandbox.allow_hosts` spells them. */
  hosts: string[];
}

const NODE_CHECKS = ['lint', 'typecheck', 'test'];

/** Guesses how to install and check a project. Where it sees no check it proposes none, never one that cannot fail. */
export function proposePolicy(files: ProjectFiles): Proposal {
  const found = [node, python, rust, go, ruby].flatMap((propose) => propose(files) ?? []);
  const all = (key: keyof Proposal): string[] => [...new Set(found.flatMap((proposal) => proposal[key]))];
  return { basis: all('basis'), setup: all('setup'), verify: all('verify'), hosts: all('hosts') };
}

function node(files: ProjectFiles): Proposal | undefined {
  if (files['package.json'] === undefined) return undefined;
  const manifest = readManifest(files['package.json']);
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

  const isCheck = (script: unknown): boolean => typeof script === 'string' && !/^\s*$|no test specified/.test(script);
  const verify = NODE_CHECKS.filter((name) => isCheck(manifest.scripts?.[name])).map((name) =>
    name === 'test' ? `${tool} test` : `${tool} run ${name}`,
  );
  const needs = { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.workspaces };
  if (lock === undefined && Object.keys(needs).length === 0) return { basis: [basis], setup: [], verify, hosts: [] };

  const settings = ['.npmrc', '.yarnrc', '.yarnrc.yml'].map((name) => files[name] ?? '').join('\n');
  const chosen = hostsAfter(/^(?:registry|npmRegistryServer)[ \t=:"']+/, settings);
  const scoped = hostsAfter(/^(?:"?@[\w.-]+:registry|[ \t]+npmRegistryServer)[ \t=:"']+/, settings);
  const usual = tool === 'yarn' ? 'registry.yarnpkg.com' : 'registry.npmjs.org';
  const resolved = hostsAfter(/(?:"resolved": ?"|^ +resolved "|tarball: ['"]?)(?:git\+)?/, lock);
  const hosts = [...(chosen.length > 0 ? chosen : [usual]), ...scoped, ...resolved];
  return { basis: [basis], setup: [nodeInstall(tool, lock)], verify, hosts };
}

function nodeInstall(tool: string, lock: string | undefined): string {
  if (lock === undefined) return 'npm install --no-package-lock';
  if (tool === 'npm') return 'npm ci';
  return tool === 'yarn' && /^__metadata:/m.test(lock)
    ? 'yarn install --immutable'
    : `${tool} install --frozen-lockfile`;
}

type Manifest = Record<string, Record<string, unknown> | undefined>;

/** A broken package.json may be the very thing that the agent is asked to mend. */
function readManifest(text: string): Manifest {
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    return {};
  }
}

function python(files: ProjectFiles): Proposal | undefined {
  const requirements = ['requirements.txt', 'requirements-dev.txt'].filter((name) => files[name] !== undefined);
  const isPackage = /^\[(project|build-system)\]/m.test(files['pyproject.toml'] ?? '');
  const basis = ['uv.lock', 'poetry.lock', ...requirements, ...(isPackage ? ['pyproject.toml'] : [])].find(
    (name) => files[name] !== undefined,
  );
  if (!basis) return undefined;
  const text = [basis, ...requirements, 'pyproject.toml'].map((name) => files[name] ?? '').join('\n');
  const hasPytest = /\bpytest\b/.test(text) || files['pytest.ini'] !== undefined;
  const proposal = (setup: string[], interpreter: string, named: string[]): Proposal => ({
    basis: [basis],
    setup,
    verify: hasPytest ? [`${interpreter} -m pytest`] : [],
    hosts: ['pypi.org', 'files.pythonhosted.org', ...named],
  });

  const locked = hostsAfter(/\b(?:url|registry|git) = "/, files[basis]);
  if (basis === 'uv.lock') return proposal(['uv sync --locked --all-extras'], 'uv run python', locked);
  if (basis === 'poetry.lock') return proposal(['poetry install --no-interaction'], 'poetry run python', locked);
  const wanted = [...requirements.map((name) => `-r ${name}`), isPackage && '-e .', hasPytest && 'pytest'];
  const install = `.venv/bin/pip install ${wanted.filter(Boolean).join(' ')}`;
  const indexes = hostsAfter(/^(?:-i|--(?:extra-)?index-url)[ =]+/, text);
  return proposal(['python3 -m venv .venv', install], '.venv/bin/python', indexes);
}

function rust(files: ProjectFiles): Proposal | undefined {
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

function go(files: ProjectFiles): Proposal | undefined {
  if (files['go.mod'] === undefined) return undefined;
  const hosts = ['proxy.golang.org', 'sum.golang.org'];
  return { basis: ['go.mod'], setup: ['go mod download'], verify: ['go test ./...'], hosts };
}

function ruby(files: ProjectFiles): Proposal | undefined {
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
