import type { Check, FileList } from '../issue/state.ts';
import type { LimitMet } from '../limits.ts';
import { adviceAt, stoppedAt } from './limits.ts';
import { formatDuration, listSome, oneLine } from './text.ts';

// How a repository's commands ended, and what to do about it.

/** In the sandbox's home. */
export const SERVICE_LOGS = '.control/services';

export const KEPT_INSTALL = 'passed earlier, on the same inputs';

const CERTIFICATE_FAULT =
  /SELF_SIGNED_CERT|UNABLE_TO_(?:VERIFY_LEAF|GET_ISSUER)|CERTIFICATE_VERIFY_FAILED|self[- ]signed certificate|unable to get local issuer|unable to verify the first certificate|signed by unknown authority|server certificate verification failed|UnknownIssuer/i;

/** As a shell, `env` and Make say it. */
const NOT_FOUND = /([^\s:'"‘’]+)['’]?: (?:(?:command )?not found|No such file or directory)$/gim;

/** The kernel's caps lie just above the limits, and a command can meet one and tidy up between two looks. */
const NO_SPACE = /No space left on device|\bENOSPC\b/;
const NO_FORK = /Cannot fork|fork: (?:retry: )?Resource temporarily unavailable|spawn\S* .*EAGAIN/;

const LISTED_FILES = 20;

export function fileList(paths: string[]): FileList | undefined {
  const first = paths.slice(0, LISTED_FILES).map((path) => oneLine(path, 200));
  return paths.length > 0 ? { paths: first, total: paths.length } : undefined;
}

export function nameFiles({ paths, total }: FileList, show: (path: string) => string = String): string {
  return listSome(paths.map(show), paths.length, total);
}

interface Ending {
  exitCode?: number | null | undefined;
  limitMet?: LimitMet | undefined;
}

export function outcomeOf({ exitCode, timedOut, limitMet }: Ending & { timedOut: boolean }, limitMs: number): string {
  if (limitMet) return stoppedAt(limitMet);
  if (timedOut) return `was stopped after ${formatDuration(limitMs)}`;
  if (exitCode === null) return 'was killed';
  return exitCode === 0 ? 'passed' : `failed with exit code ${exitCode}`;
}

export function serviceOutcome(
  { isReady, exitCode, limitMet }: Ending & { isReady: boolean },
  limitMs: number,
): string {
  if (isReady) return 'started';
  if (limitMet) return stoppedAt(limitMet);
  return exitCode ? `failed with exit code ${exitCode}` : `was not ready after ${formatDuration(limitMs)}`;
}

export function serviceLogs(logs: { name: string; exitCode: number | null; output: string }[]): string {
  const parts = logs.map(({ name, exitCode, output }) => {
    const state = exitCode ? `, which has ended with exit code ${exitCode}` : '';
    return `The end of the log of the service ${name}${state}:\n${output.trimEnd() || '(It is empty.)'}`;
  });
  return [...parts, "The command's own output:"].join('\n\n');
}

/** A check in a sentence, such as "npm test failed with exit code 1". */
export function describeCheck({ stage, command, outcome }: Check): string {
  return `${stage === 'service' ? 'the service ' : ''}${command} ${outcome}`;
}

export function adviceOn(
  { stage, exitCode, limitMet, output }: Ending & { stage: Check['stage']; output: string },
  { refusedHosts, faults }: { refusedHosts: string[]; faults: string[] },
): string {
  if (limitMet) return adviceAt(limitMet);
  const missing =
    exitCode === 127 || output.includes('] Error 127') ? [...output.matchAll(NOT_FOUND)].at(-1)?.[1] : undefined;
  const isUntrusted = faults.length === 0 && stage !== 'verify' && CERTIFICATE_FAULT.test(output);
  const causes = [
    refusedHosts.length > 0 && `Refused, as not in sandbox.allow_hosts: ${listSome(refusedHosts, 5)}.`,
    ...faults,
    isUntrusted && "A server's certificate is not trusted. The operator can name its certificate authority in ca_file.",
    NO_SPACE.test(output) && 'If it is /tmp that was full, sandbox.limits.tmp_mb raises its size.',
    NO_FORK.test(output) && 'It may have met sandbox.limits.processes.',
    missing &&
      `The sandbox has no ${oneLine(missing, 60)}. Have \`install\` bring it, or the operator put it on Control's PATH.`,
    stage === 'install' &&
      faults.length === 0 &&
      !isUntrusted &&
      '`install` sees only the files of `install_inputs`. If the command needs the sources, move it to `setup`.',
  ];
  return causes.filter(Boolean).join(' ');
}
