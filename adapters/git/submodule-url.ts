/** Where a submodule is fetched from. */
export interface SubmoduleLocation {
  url: string;
  /** `OWNER/NAME`, when it is on the same GitHub as the served repository. */
  repo?: string;
}

const SCP_FORM = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?(.+)$/;
const OVER_HTTPS = ['ssh:', 'git+ssh:', 'ssh+git:', 'git:'];

/**
 * Turns a URL in `.gitmodules` into an HTTP one, as Control has no SSH key. Undefined for any other kind, such as a
 * local path. `parentUrl` is that of the repository which has the file, and `githubUrl` that of the served one.
 */
export function locateSubmodule(written: string, parentUrl: string, githubUrl: string): SubmoduleLocation | undefined {
  const isRelative = /^\.\.?\//.test(written);
  const given = isRelative ? URL.parse(written, `${parentUrl}/`) : URL.parse(written.replace(SCP_FORM, 'ssh://$1/$2'));
  if (!given) return undefined;
  const isHttp = given.protocol === 'https:' || given.protocol === 'http:';
  if (!isHttp && !OVER_HTTPS.includes(given.protocol)) return undefined;
  const url = URL.parse(`${isHttp ? given.origin : `https://${given.hostname}`}${given.pathname.replace(/\/+$/, '')}`);
  if (!url) return undefined;

  const github = new URL(githubUrl);
  const isGitHub = url.hostname.replace(/^(www|ssh)\./, '') === github.hostname && ['', github.port].includes(url.port);
  if (!isGitHub) return { url: url.href };
  const [, repo] = /^\/([\w.-]+\/[\w.-]+?)(?:\.git)?$/.exec(url.pathname) ?? [];
  return repo ? { url: `${github.origin}/${repo}.git`, repo } : undefined;
}
