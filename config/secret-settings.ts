import { isPlainObject } from 'es-toolkit';

export type Sections = Record<
  'github' | 'commits' | 'api' | 'endpoints' | 'notify' | 'sources' | 'registries',
  object
> & {
  temporal: { tls?: object | undefined };
};

/** The parts of control.yaml, other than `providers`, whose keys may name a file or a variable. */
export function sectionsOf(config: Sections): object[] {
  const { github, commits, api, temporal, endpoints, notify, sources, registries } = config;
  return [
    github,
    commits,
    api,
    temporal,
    temporal.tls ?? {},
    ...Object.values(endpoints).flatMap(({ headers = {} }) => Object.values(headers).filter(isPlainObject)),
    ...[endpoints, notify, sources, registries].flatMap(Object.values),
  ];
}

/** The variables and files in which they say that a secret is. */
export function namedSecrets(config: Sections): { variables: string[]; files: string[] } {
  const settings = sectionsOf(config).flatMap(Object.entries);
  const under = (key: RegExp): string[] => settings.flatMap(([name, value]) => (key.test(name) && value) || []);
  return { variables: under(/_env$/), files: under(/(key|token|secret|url)_file$/) };
}
