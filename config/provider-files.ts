import { z } from 'zod';
import { CONFIRMATIONS } from '../core/providers/conformance.ts';
import { ADDED_CLASSES } from '../core/providers/inventory.ts';
import {
  addIssues,
  allowedHost,
  type Contradictions,
  envName,
  exactUrl,
  oneOf,
  section,
  text,
  timerDuration,
} from './fields.ts';
import { providerName, scopes } from './providers.ts';

const innerPath = text.refine(
  (path) => !path.startsWith('/') && !path.split('/').includes('..'),
  'expected a path inside the folder',
);
const offer = section({ scopes: scopes.min(1, 'name a scope'), tool: text.optional() }).optional();

const manifestShape = section({
  name: providerName,
  class: oneOf(ADDED_CLASSES),
  capabilities: section({ review: offer, observe: offer, effect: offer }),
  command: z.array(z.string(), { error: 'expected a list, such as [node, main.js]' }).min(1).optional(),
  url: exactUrl.optional(),
  token_env: envName.optional(),
  plugin: text.optional(),
  server: text.optional(),
  files: z.array(innerPath).default([]),
  env: z.array(envName).default([]),
  hosts: z.array(allowedHost).default([]),
  timeout: timerDuration.prefault('5m'),
});

export type Manifest = z.output<typeof manifestShape>;

function* contradictions(manifest: Manifest): Contradictions {
  const { capabilities, command, url, token_env, plugin, server, files, env } = manifest;
  const offers = Object.entries(capabilities).filter(([, each]) => each);
  if (offers.length === 0) yield ['capabilities', 'name at least one'];
  for (const [name, each] of offers) {
    if (manifest.class === 'cli' && each?.tool) yield [`capabilities/${name}/tool`, 'the class cli has no tools'];
    if (manifest.class !== 'cli' && !each?.tool) yield [`capabilities/${name}`, 'name the tool to call'];
  }
  if (manifest.class === 'plugin') {
    if (!plugin) yield ['plugin', "name the plugin's folder"];
    if (command || url || token_env || files.length > 0) {
      yield ['class', 'a plugin takes no command, url, token_env or files: its folder has them'];
    }
    return;
  }
  if (plugin || server) yield ['class', 'only the class plugin takes plugin and server'];
  if (!command === !url) yield ['class', 'give one of command and url'];
  if (token_env && !(url && env.includes(token_env))) yield ['token_env', 'needs url, and must be listed in env'];
  if (capabilities.effect && files.length === 0) yield ['files', 'a provider that writes must list its implementation'];
}

export const manifestSchema = manifestShape.superRefine((manifest, context) =>
  addIssues(context, contradictions(manifest)),
);

const DIGEST_HELP = 'expected the 64 hex digits that `providers list` prints';
const digest = z.string({ error: DIGEST_HELP }).regex(/^[0-9a-f]{64}$/, DIGEST_HELP);

export const conformanceSchema = section({
  provider: providerName,
  reviewed_by: text.max(100),
  manifest_sha256: digest,
  implementation_sha256: digest,
  confirmed: z.partialRecord(z.enum(Object.keys(CONFIRMATIONS)), text),
});

const pluginServers = z.record(
  z.string(),
  z.object({
    command: text.optional(),
    args: z.array(z.string()).default([]),
    cwd: innerPath.default('.'),
    env: z.record(envName, z.string()).default({}),
    url: exactUrl.optional(),
    bearer_token_env_var: envName.optional(),
  }),
);

/** The parts of Codex's `.codex-plugin/plugin.json` and `.mcp.json` that say how to reach a server. */
export const pluginSchema = z.object({ name: text, mcpServers: innerPath.default('.mcp.json') });
export const pluginServersSchema = z.object({ mcpServers: pluginServers });
