import { stringify } from 'yaml';
import { CONTROL_SCHEMA_FILE } from '../../../config/json-schemas.ts';
import type { Proposal } from '../../../config/propose-policy.ts';
import { AGENTS, kindsSpeaking } from '../../../core/agent-kinds.ts';
import type { Choices } from './choices.ts';

/** The paths are as control.yaml spells them. */
export interface AppFiles {
  id: number;
  keyFile: string;
  secretFile: string | undefined;
}

/** One line of YAML. Strings are quoted as they would need to be inside a list, which is safe anywhere. */
export function inline(value: unknown): string {
  const options = { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 } as const;
  const flow = stringify([value], { ...options, doubleQuotedAsJSON: true, blockQuote: false }).trim();
  return flow.includes('\n') ? JSON.stringify(value) : flow.slice(1, -1);
}

export function controlYaml(choices: Choices, hosts: string[], app?: AppFiles): string {
  const { repos, apiUrl, agent, model, endpoint, caFile } = choices;
  const kinds = kindsSpeaking(endpoint.api).filter((kind) => kind === agent || !AGENTS[kind].optional);
  return `# yaml-language-server: $schema=${new URL(`../../../schemas/${CONTROL_SCHEMA_FILE}`, import.meta.url)}
# Control's settings. "agent-control doctor" checks them, and "reload" applies a change. No secret belongs here.

repos: ${inline(repos)}
${caFile ? `ca_file: ${inline(caFile)}\n` : ''}
github:
  api_url: ${inline(apiUrl)}
${signIn(app)}

# The label "agent" starts the default agent, and "agent:NAME" another.
default_agent: ${agent}
agents:
${kinds.map((kind) => `  ${kind}: { kind: ${kind}, model: ${inline(model)}, endpoint: ${endpoint.name} }`).join('\n')}

endpoints:
  ${endpoint.name}:
    url: ${inline(endpoint.url)}
    api: ${endpoint.api}
    # The variable that holds the key. The agent never sees it.
    ${endpoint.keyEnv ? `key_env: ${inline(endpoint.keyEnv)}` : '# key_env: MODEL_API_KEY'}

sandbox:
  # All that agents, install, setup and checks can reach besides the model: HOST or HOST:PORT.
  allow_hosts: ${inline(hosts)}

# These are the defaults.
# limits: { sessions: 4, sessions_per_repo: 2, open_pull_requests: 10 }
# budget: { usd_per_issue: 25, usd_per_day: 250, sessions_per_issue: 40, session_time: 1h }
# discovery: { every: 60s }
# listen: { webhooks: 127.0.0.1:7410, api: 127.0.0.1:7411 }
# temporal: { port: 7233, ui_port: 8233 }
# data_dir: .control
`;
}

function signIn(app: AppFiles | undefined): string {
  if (!app)
    return '  # Control signs in with GITHUB_TOKEN. For a GitHub App, give app_id and private_key_file instead.';
  const secret = app.secretFile ? [`  webhook_secret_file: ${inline(app.secretFile)}`] : [];
  return [`  app_id: ${app.id}`, `  private_key_file: ${inline(app.keyFile)}`, ...secret].join('\n');
}

export function policyYaml({ install, setup, verify }: Proposal): string {
  return `# Commands that install dependencies. They see only manifests and lock files, and run again when those change.
install: ${inline(install)}
# Commands that prepare every checkout, after install. They see the sources.
setup: ${inline(setup)}
# Commands that a commit must pass before Control publishes it.
verify: ${inline(verify)}
# With "auto", Control merges once CI and the reviews allow it.
merge: manual
`;
}
