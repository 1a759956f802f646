const LAST_RESORT =
  'Only in a throwaway container or VM, `sandbox.driver: none` is an explicit choice to run agents with no isolation.';

const USER_NAMESPACES = [
  'Bubblewrap needs unprivileged user namespaces.',
  '- Ubuntu 24.04 and later: AppArmor restricts them. Give bwrap a profile with the rule `userns,`, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.',
  '- Docker: start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`. On an Ubuntu 24.04 or later host that is not enough: also set the sysctl above on the host itself.',
  '- Elsewhere: `sysctl user.max_user_namespaces` must be above 0, and `kernel.unprivileged_userns_clone`, where it exists, 1.',
].join('\n');

export function missingBubblewrap(platform: NodeJS.Platform): string {
  if (platform !== 'linux') {
    const system = platform === 'darwin' ? 'macOS' : platform;
    return `The sandbox needs bubblewrap, which runs on Linux and not on ${system}. Run Control in a Linux VM or container.\n${LAST_RESORT}`;
  }
  return `The sandbox needs bubblewrap, and \`bwrap\` is not on the PATH. Install it with \`sudo apt-get install bubblewrap\` or \`sudo dnf install bubblewrap\`.\n${LAST_RESORT}`;
}

export function failedBubblewrap(output: string): string {
  const restricted = /namespace|uid map|gid map|not permitted|permission denied/i.test(output);
  return [`The sandbox could not start: ${output}`, ...(restricted ? [USER_NAMESPACES] : []), LAST_RESORT].join('\n');
}
