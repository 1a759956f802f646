import { existsSync, globSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { uniq } from 'es-toolkit';
import { SetupError } from '../../core/errors.ts';
import { cachedFile } from '../store/cached-file.ts';
import { isWithin, linkTarget, outermost, realLocation } from './host-paths.ts';
import { CONTROL_FOLDER, HOME, SYSTEM_PATH, WORKSPACE } from './layout.ts';
import type { Mount, SandboxSettings } from './sandbox.ts';
import { findToolchains, managersEnvironment } from './toolchains.ts';

/** What every sandbox sees of the host, all of it read-only. */
export interface HostView {
  mounts: Mount[];
  /** Version managers' settings, which go on top of the home. */
  homeMounts: Mount[];
  /** Such as /bin, where it is a link into /usr. */
  links: { inside: string; target: string }[];
  /** Files within the mounts that may hold credentials. */
  privateFiles: string[];
  /** The Node that runs Control, as a process inside names it. */
  node: string;
  env: Record<string, string>;
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];
const SYSTEM_SETTINGS = ['/usr/etc', '/usr/local/etc'];
const NEEDED_FROM_ETC = [
  '{alternatives,ld.so.cache,ld.so.conf,ld.so.conf.d}',
  '{ca-certificates,crypto-policies,ssl/{certs,cert.pem,openssl.cnf},pki/{ca-trust,java,tls/{certs,cert.pem,openssl.cnf}}}',
  '{localtime,os-release,debian_version,protocols,services,mime.types,fonts}',
  '{java,java-*,maven/{m2.conf,logging}}',
];
const OWN_ETC = ['passwd', 'group', 'hosts', 'nsswitch.conf'];
const OWN_FOLDERS = [WORKSPACE, HOME, CONTROL_FOLDER, '/tmp', '/proc', '/dev', '/etc'];

export function viewOfHost(settings: SandboxSettings): HostView {
  const hidden = settings.hiddenPaths.map((path) => realLocation(resolve(path)));
  const isShown = (path: string): boolean => !hidden.some((each) => isWithin(realLocation(path), each));
  const tools = findToolchains(settings);
  const system = SYSTEM.filter((path) => existsSync(path));
  const links = system.flatMap((inside) => {
    const target = linkTarget(inside);
    return target && isWithin(target, '/usr') ? [{ inside, target }] : [];
  });
  const etc = globSync(NEEDED_FROM_ETC, { cwd: '/etc' }).map((name) => join('/etc', name));
  const chosen = [...tools.paths, ...settings.readPaths.map(checkedReadPath)];
  const shown = uniq([
    ...system,
    ...etc.filter((path) => existsSync(path) && isShown(path)),
    // Under both names, because scripts and links inside a toolchain use either.
    ...chosen.filter(isShown).flatMap((path) => [path, realpathSync(path)]),
  ]);
  const mounts = outermost(shown)
    .filter((path) => !links.some((link) => link.inside === path))
    .map((path) => ({ host: realpathSync(path), inside: placeOf(path) }));

  // Control's Node may itself be installed in a hidden folder. It is then shown elsewhere, so the folder stays absent.
  const nodeIsShown = isShown(process.execPath);
  const node = nodeIsShown ? placeOf(process.execPath) : aside(process.execPath);
  if (!nodeIsShown) {
    for (const host of outermost(findToolchains({ path: '' }).paths)) mounts.push({ host, inside: aside(host) });
  }
  for (const name of OWN_ETC) mounts.push({ host: join(import.meta.dirname, 'etc', name), inside: `/etc/${name}` });

  const managers = managersEnvironment(tools.managers, (host, isCopy) => {
    if (!isCopy) return placeOf(host);
    const inside = join(CONTROL_FOLDER, 'settings', basename(host));
    mounts.push({ host, inside });
    return inside;
  });
  const homeMounts = tools.managers
    .flatMap(({ homeFiles = {} }) => Object.entries(homeFiles))
    .filter(([, text]) => text)
    .map(([name, text]) => ({ host: cachedFile(text, name), inside: join(HOME, name) }));

  const path = uniq([...tools.folders.filter(isShown).map(placeOf), dirname(node), ...SYSTEM_PATH]);
  return {
    mounts,
    homeMounts,
    links,
    privateFiles: [...SYSTEM_SETTINGS, ...tools.privateFiles]
      .filter((file) => existsSync(file))
      .map((file) => realpathSync(file)),
    node,
    env: { ...managers, PATH: path.join(':') },
  };
}

function checkedReadPath(given: string): string {
  const path = resolve(given);
  if (!existsSync(path)) throw new SetupError(`sandbox.read_paths names ${path}, which does not exist.`);
  const covered = OWN_FOLDERS.find((own) => [path, realpathSync(path)].some((name) => isWithin(own, placeOf(name))));
  if (covered) {
    throw new SetupError(
      `sandbox.read_paths names ${path}, which would cover the sandbox's own ${covered}. Name what is needed inside it.`,
    );
  }
  return path;
}

/** A host path keeps its name, unless the host has a /workspace or a /home/agent of its own. */
function placeOf(path: string): string {
  return isWithin(path, WORKSPACE) || isWithin(path, HOME) ? aside(path) : path;
}

function aside(path: string): string {
  return join(CONTROL_FOLDER, 'host', path);
}
