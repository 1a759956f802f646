import { difference } from 'es-toolkit';
import { formatHost, parseHosts } from '../../../adapters/gateway/host-rules.ts';
import { matcher } from '../../../adapters/git/changes.ts';
import { commandOf, POLICY_PATH, type Policy } from '../../../config/policy.ts';
import type { ProjectFiles } from '../../../config/project-files.ts';
import { proposePolicy } from '../../../config/propose-policy.ts';
import { splitSetup } from '../../../config/split-setup.ts';
import { type CheckResult, ok, warn } from './findings.ts';
import { inline } from './templates.ts';

type Warning = [detail: string, fix: string] | undefined;

/** What could be better in a policy that loads. */
export function reviewPolicy(policy: Policy, files: ProjectFiles, allowHosts: string[]): CheckResult {
  const all = [noChecks(policy), blockedHosts(policy, files, allowHosts), repeatedInstall(policy, files)];
  const warnings = all.filter((warning) => warning !== undefined);
  if (warnings.length === 0) return ok(`verify runs ${policy.verify.map(commandOf).join(', ')}`);
  return warn(warnings.map(([detail]) => detail).join('\n'), warnings.map(([, fix]) => fix).join('\n'));
}

/** Undefined when the policy has none. A pattern that matches nothing is usually a mistake. */
export function reviewProtectedPaths(
  { protected_paths: patterns }: Policy,
  files: { path: string }[],
): CheckResult | undefined {
  if (patterns.length === 0) return undefined;
  const paths = files.map(({ path }) => path);
  const unmatched = patterns.filter((pattern) => !paths.some(matcher([pattern])));
  if (unmatched.length === 0) return ok('each pattern matches a file');
  return warn(
    `No file matches ${unmatched.map((pattern) => JSON.stringify(pattern)).join(', ')}`,
    "Patterns start at the repository's root: write **/*.lock for any folder. Keep one that is for future files.",
  );
}

function noChecks({ verify }: Policy): Warning {
  if (verify.length > 0) return undefined;
  return ['It has no verify command, so nothing is checked', `Add one to ${POLICY_PATH}.`];
}

function blockedHosts({ install }: Policy, files: ProjectFiles, allowHosts: string[]): Warning {
  const normalized = (hosts: string[]): string[] => parseHosts(hosts).map(formatHost);
  const blocked = difference(normalized(proposePolicy(files).hosts), normalized(allowHosts));
  if (blocked.length === 0) return undefined;
  const stage = install.length > 0 ? 'install' : 'setup';
  return [`${stage} cannot reach ${blocked.join(', ')}`, 'Add those that it needs, if any, to sandbox.allow_hosts.'];
}

function repeatedInstall(policy: Policy, files: ProjectFiles): Warning {
  const { install, setup } = splitSetup(policy.setup, files);
  if (policy.install.length > 0 || install.length === 0) return undefined;
  return [
    'setup installs the dependencies again for every checkout',
    `To install them once, write this in ${POLICY_PATH}:\ninstall: ${inline(install)}\nsetup: ${inline(setup)}`,
  ];
}
