import { z } from 'zod';
import { OWN_NAMESPACE } from '../core/providers/inventory.ts';
import { allowedHost, type Contradictions, envName, section, text } from './fields.ts';
import { namedSecrets, type Sections } from './secret-settings.ts';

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
/** Where an installed provider's manifest is, and what the operator lets it do and use. */
export type Permissions = z.output<typeof installed>;

/** Whatever a provider is given counts as a secret. */
export function providerSecrets(providers: ProviderSettings): { variables: string[]; files: string[] } {
  const all = Object.values(providers.installed);
  return {
    variables: all.flatMap((permissions) => permissions.env),
    files: all.flatMap((permissions) => Object.values(permissions.env_files)),
  };
}

/** Finds a provider's variables and files that the rest of control.yaml names as secrets. */
export function* providerContradictions(config: Sections & { providers: ProviderSettings }): Contradictions {
  const taken = Object.values(namedSecrets(config)).flat();
  for (const [name, permissions] of Object.entries(config.providers.installed)) {
    for (const source of [...permissions.env, ...Object.values(permissions.env_files)]) {
      if (taken.includes(source)) yield ['providers/installed', `${name}: ${source} ${NOT_ITS_OWN}`];
    }
  }
}
