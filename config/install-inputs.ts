const AT_ANY_DEPTH = [
  // JavaScript
  '{package.json,package-lock.json,npm-shrinkwrap.json,.npmrc}',
  '{pnpm-lock.yaml,pnpm-workspace.yaml,.pnpmfile.cjs,.pnpmfile.mjs}',
  '{yarn.lock,.yarnrc,.yarnrc.yml,.yarn/releases,.yarn/plugins,.yarn/patches,.yarn/cache}',
  '{bun.lock,bun.lockb,bunfig.toml,patches/**/*.patch}',
  // Python and conda
  '{*requirements*.txt,*requirements*.in,requirements/**/*.txt,*constraints*.txt,pip.conf}',
  '{pyproject.toml,setup.cfg,poetry.lock,poetry.toml,uv.lock,uv.toml,pdm.lock,Pipfile,Pipfile.lock,pylock.toml}',
  '{environment*.yml,environment*.yaml,conda-lock.yml,.condarc,pixi.toml,pixi.lock}',
  // Ruby, Go, Rust, Java and PHP
  '{Gemfile,Gemfile.lock,*.gemspec,.bundle/config}',
  '{go.mod,go.sum,go.work,go.work.sum}',
  '{Cargo.toml,Cargo.lock,.cargo/config.toml,rust-toolchain,rust-toolchain.toml}',
  '{pom.xml,.mvn,mvnw,*.gradle,*.gradle.kts,gradle.properties,gradle/wrapper,gradle/*.toml,gradlew}',
  '{composer.json,composer.lock}',
  // Version managers
  '{.tool-versions,mise.toml,.mise.toml,mise.lock,.nvmrc,.node-version,.python-version,.ruby-version}',
];

/** The usual manifests, lock files and tool settings. */
export const DEFAULT_INSTALL_INPUTS = AT_ANY_DEPTH.map((names) => `**/${names}`);
