import { difference } from 'es-toolkit';
import { formatHost, parseHosts } from '../../../adapters/gateway/host-rules.ts';
import { matcher } from '../../../adapters/git/changes.ts';
import { commandOf, POLICY_PATH, type Policy } from '../../../config/policy.ts';
import type { ProjectFiles } from '../../../config/project-files.ts';
import { proposePolicy } from '../../../config/propose-policy.ts';
import { splitSetup } from '../../../config/split-setup.ts';
import { ok, type Verdict, warn } from './findings.ts';
import { inline } from './templates.ts';

type Warning = [detail: string, fix: string] | undefined;

/** What could be better in a policy that loads. */
export function reviewPolicy(policy: Policy, files: ProjectFiles, allowHosts: string[]): Verdict {
  const all = [noChecks(policy), barredHosts(policy, files, allowHosts), repeatedInstall(policy, files)];
  const warnings = all.filter((warning) => warning !== undefined);
  if (warnings.length === 0) return ok(`verify runs ${policy.verify.map(commandOf).join(', ')}`);
  return warn(warnings.map(([detail]) => detail).join('\n'), warnings.map(([, fix]) => fix).join('\n'));
}

/** Undefined when the policy has none. A pattern that matches nothing is more often a slip than a plan. */
export function reviewProtectedPaths(
  { protected_paths: patterns }: Policy,
  files: { path: string }[],
): Verdict | undefined {
  if (patterns.length === 0) return undefined;
  const paths = files.map(({ path }) => path);
  const idle = patterns.filter((pattern) => !paths.some(matcher([pattern])));
  if (idle.length === 0) return ok('each pattern matches a file');
  return warn(
    `No file matches ${idle.map((pattern) => JSON.stringify(pattern)).join(', ')}`,
    "Patterns start at the repository's root: write **/*.lock for any folder. One for files to come can stay.",
  );
}

function noChecks({ verify }: Policy): Warning {
  if (verify.length > 0) return undefined;
  return ['It has no verify command, so nothing is checked', `Add one to ${POLICY_PATH}.`];
}

function barredHosts({ install }: Policy, files: ProjectFiles, allowHosts: string[]): Warning {
  const spelt = (hosts: string[]): string[] => parseHosts(hosts).map(formatHost);
  const barred = difference(spelt(proposePolicy(files).hosts), spelt(allowHosts));
  if (barred.length === 0) return undefined;
  const stage = install.length > 0 ? 'install' : 'setup';
  return [`${stage} cannot reach ${barred.join(', ')}`, 'Add those that it needs, if any, to sandbox.allow_hosts.'];
}

function repeatedInstall(policy: Policy, files: ProjectFiles): Warning {
  const { install, setup } = splitSetup(policy.setup, files);
  if (policy.install.length > 0 || install.length === 0) return undefined;
  return [
    'setup installs the dependencies again for every checkout',
    `To install them once, write this in ${POLICY_PATH}:\ninstall: ${inline(install)}\nsetup: ${inline(setup)}`,
  ];
}
