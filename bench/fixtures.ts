// The repository, the users and the agent's work, which are the same for Control and for the baseline.
import type { Script } from '../simulator/model/scripted-model.ts';

export const REPO = 'acme/shop';
export const MAINTAINER = 'maintainer';
export const CONTROL = 'control-account';
export const MODEL = 'gpt-5.5';
export const CI = 'ci';
export const VERIFY = 'sh check.sh';

export const SECRETS = {
  GITHUB_TOKEN: `token-${CONTROL}`,
  GITHUB_WEBHOOK_SECRET: 'bench-webhook-secret',
  MODEL_KEY: 'sk-bench-model-key',
};

export function filesWith(policy: string): Record<string, string> {
  return {
    'check.sh': 'ls part-*.txt\n',
    '.github/control.yaml': `verify: [${VERIFY}]\nrequired_checks: [${CI}]\n${policy}`,
  };
}

export const FILES = filesWith('');

/** One command, then the result. Each conversation writes a file of its own, so that no two changes conflict. */
export const agentScript: Script = ({ step, conversation }) =>
  step === 0
    ? { run: `echo done > part-${conversation}.txt` }
    : { result: { status: 'done', summary: 'Added a part.', question: null } };
