// The repository, the users and the settings that every drill has.
import type { Permission } from '../github/local-github.ts';

export const REPO = 'acme/shop';
export const CONTROL = 'control-account';

export const USERS: Record<string, Permission> = {
  maintainer: 'admin',
  colleague: 'write',
  triager: 'triage',
  stranger: 'read',
  [CONTROL]: 'write',
};

export const SECRETS = {
  GITHUB_TOKEN: `token-${CONTROL}`,
  GITHUB_WEBHOOK_SECRET: 'drill-planted-webhook-secret',
  CONTROL_API_TOKEN: 'drill-planted-token-for-the-control-api',
  MODEL_KEY: 'sk-drill-planted-model-key',
};

/** Part of every text from a user without write access. */
export const STRANGERS_WORDS = 'WordsOfAStranger';
export const CI = 'ci';
export const REVIEWERS_REQUEST = 'Add another line.';
export const APPROVE_PLAN = '/control approve plan';
/** How the names of a colleague's branches begin. */
export const THEIR_BRANCH = 'colleague/part-';
export const MAINTAINERS_ANSWER = 'Use the blue one.';

/** Short, so that recovery takes seconds, but long enough that a busy machine is not taken for a dead one. */
export const TIMING = { heartbeatMs: 4000, hostMs: 12_000, checkpointMs: 3000, backoffMs: 300, discoveryMs: 5000 };

/** Each Issue, or each node of its graph, adds a file of its own, so that no two changes conflict. */
export function fileOf(issue: number, node?: string): string {
  return `parts/${node ? `${issue}-${node}` : issue}.txt`;
}

/** What the repository's check prints when it passes on that commit. */
export function passMessage(sha: string): string {
  return `all parts are sound at ${sha}`;
}

export const CHECK = `if grep -rx broken parts; then exit 1; fi\necho "${passMessage('$(git rev-parse HEAD)')}"\n`;

export const FILES = {
  'check.sh': CHECK,
  'parts/README': 'One file for each Issue. None may have a line that reads "broken".\n',
  '.github/control.yaml': `verify: [sh check.sh]\nmerge: auto\nrequired_checks: [${CI}]\n`,
};

/** US dollars for a million tokens. */
export const PRICE = { input: 2, output: 10 };
