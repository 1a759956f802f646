import { z } from 'zod';
import { OWN_NAMESPACE } from '../core/providers/inventory.ts';
import { allowedHost, section, text } from './fields.ts';
import { envName } from './integrations.ts';

export const providerName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9._-]*\/[a-z0-9][a-z0-9._-]*$/, 'expected NAMESPACE/NAME in lower case, such as acme/deployer')
  .refine((name) => !name.startsWith(`${OWN_NAMESPACE}/`), `the namespace ${OWN_NAMESPACE} is Control's own`);

export const scopes = z.array(text.max(200).regex(/^[^*?]*$/, 'a scope is exact, with no wildcard'), {
  error: 'expected a list of scopes, such as [staging]',
});

const NOT_ITS_OWN = "is a credential of Control's; give the provider one of its own, under another name";
const CONTROLS_VARIABLES =
  /^(GITHUB_(TOKEN|WEBHOOK_SECRET)|GH_TOKEN|CONTROL_API_TOKEN|(OPENAI|ANTHROPIC|CODEX|TEMPORAL)_API_KEY|AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN))$/;
const ownVariable = envName.refine((name) => !CONTROLS_VARIABLES.test(name), NOT_ITS_OWN);

const installed = section({
  manifest: text,
  allow: section({ review: scopes.default([]), observe: scopes.default([]), effect: scopes.default([]) }).prefault({}),
  env: z.array(ownVariable, { error: 'expected a list of names, such as [DEPLOY_TOKEN]' }).default([]),
  env_files: z.record(envName, text).default({}),
  hosts: z.array(allowedHost).default([]),
  conformance: text.optional(),
});

/** `providers` in control.yaml. */
export const providersSchema = section({
  native: z.boolean({ error: 'expected true or false' }).default(true),
  installed: z.record(providerName, installed).default({}),
}).prefault({});

export type ProviderSettings = z.output<typeof providersSchema>;
export type Grant = z.output<typeof installed>;

export function makeProviderPathsAbsolute(providers: ProviderSettings, absolute: (path: string) => string): void {
  for (const grant of Object.values(providers.installed)) {
    grant.manifest = absolute(grant.manifest);
    grant.conformance &&= absolute(grant.conformance);
    for (const [name, file] of Object.entries(grant.env_files)) grant.env_files[name] = absolute(file);
  }
}

/** Whatever a provider is granted counts as a secret. */
export function providerSecrets(providers: ProviderSettings): { variables: string[]; files: string[] } {
  const grants = Object.values(providers.installed);
  return {
    variables: grants.flatMap((grant) => grant.env),
    files: grants.flatMap((grant) => Object.values(grant.env_files)),
  };
}

/** Finds grants of a variable or a file that the rest of control.yaml names, in a key that ends in _env or _file. */
export function* providerContradictions({
  providers,
  ...rest
}: {
  providers: ProviderSettings;
}): Generator<[path: string, message: string]> {
  const taken = new Set(credentialsIn(rest));
  for (const [name, grant] of Object.entries(providers.installed)) {
    for (const source of [...grant.env, ...Object.values(grant.env_files)]) {
      if (taken.has(source)) yield ['providers/installed', `${name}: ${source} ${NOT_ITS_OWN}`];
    }
  }
}

function credentialsIn(settings: object): unknown[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    if (typeof value === 'object' && value !== null) return credentialsIn(value);
    return /_env$|(key|token|secret|url)_file$/.test(key) ? [value] : [];
  });
}
