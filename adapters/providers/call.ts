import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import { z } from 'zod';
import type { Config } from '../../config/control-schema.ts';
import type { Manifest } from '../../config/provider-files.ts';
import { OUTPUT_SCHEMAS } from '../../config/provider-outputs.ts';
import type { Permissions } from '../../config/providers.ts';
import { type Environment, readSecretFile } from '../../config/secrets.ts';
import { messageOf } from '../../core/errors.ts';
import type { CallResult, ProviderReceipt } from '../../core/providers/call.ts';
import { type CapabilityName, type Inputs, type Outputs, writes } from '../../core/providers/inventory.ts';
import { judgeOffers } from '../../core/providers/resolve.ts';
import { MIN_SECRET_LENGTH, type Redactor } from '../../core/redactor.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import { formatDuration, listSome } from '../../core/wording/text.ts';
import { openGateway } from '../gateway/gateway.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { HostFolder } from '../store/host-folder.ts';
import { ProviderConnection } from './connection.ts';
import { controlsSecrets, hostsOf, inspect, offerOf, readInstalled } from './installed.ts';
import type { Program, Target } from './target.ts';

const MAX_REASON_CHARS = 400;

export interface CallServices {
  config: Config;
  sandbox: Sandbox;
  host: Pick<HostFolder, 'withScratch'>;
  forbidden: string[];
  redactor: Redactor;
  /** Control's environment, from which a provider gets only what it is permitted. */
  env: Environment;
}

export interface CallRequest<Name extends CapabilityName> {
  capability: Name;
  scope: string;
  input: Inputs[Name];
  /** An effect's is taken from its input. */
  idempotencyKey?: string;
  /** A host folder, which a provider that runs here may read. */
  workspace?: string;
  signal: AbortSignal;
}

interface Admitted {
  manifest: Manifest;
  target: Target;
  env: Record<string, string>;
  scratch: string;
  folder: string;
}

/** Calls an installed provider once, after checking it again. An abort rejects, and leaves a write's outcome unknown. */
export function callProvider<Name extends CapabilityName>(
  services: CallServices,
  name: string,
  request: CallRequest<Name>,
): Promise<CallResult<Name>> {
  const { config, redactor } = services;
  const { capability, scope, input, signal } = request;
  const idempotencyKey = 'idempotencyKey' in input ? input.idempotencyKey : request.idempotencyKey;
  const now = (): string => new Date().toISOString();
  const facts = { provider: name, capability, scope, idempotencyKey, startedAt: now() };
  const receipt = (outcome: ProviderReceipt['outcome']): ProviderReceipt => ({ ...facts, endedAt: now(), outcome });

  async function admit(scratch: string): Promise<Admitted> {
    const permissions = Object.hasOwn(config.providers.installed, name) ? config.providers.installed[name] : undefined;
    if (!permissions) throw new Error(`${name} is not under providers.installed in control.yaml.`);
    if (idempotencyKey !== (request.idempotencyKey ?? idempotencyKey) || (writes(capability) && !idempotencyKey)) {
      throw new Error(`${name} was not called: a write needs exactly one idempotency key.`);
    }
    const folder = join(scratch, 'provider');
    await mkdir(folder);
    const provider = await readInstalled(name, permissions);
    const inspection = await inspect(config, provider, folder);
    if ('manifest' in provider) Object.assign(facts, { class: provider.manifest.class, digests: inspection.digests });
    const verdict = judgeOffers([offerOf(provider, capability, inspection)], capability, scope);
    if ('handoff' in verdict) throw new Error(verdict.handoff);
    const { target } = inspection;
    if ('passed' in verdict || 'unreadable' in provider || !target) {
      throw new Error(`${name} is not allowed ${capability} in the scope ${JSON.stringify(scope)}.`);
    }
    const { manifest } = provider;
    return { manifest, target, env: variablesOf(services, permissions, manifest), scratch, folder };
  }

  return services.host.withScratch(async (scratch) => {
    const admitted = await admit(scratch).catch(messageOf);
    signal.throwIfAborted();
    if (typeof admitted === 'string') {
      return { receipt: receipt('refused'), failure: redactor.scrub(admitted), mayHaveHappened: false };
    }
    const answer = await exchange(services, admitted, { ...request, idempotencyKey });
    if ('output' in answer) return { receipt: receipt('done'), output: answer.output };
    signal.throwIfAborted();
    const mayHaveHappened = answer.sent && writes(capability);
    const failure = `${name} failed: ${answer.reason}`;
    return { receipt: receipt(mayHaveHappened ? 'unknown' : 'failed'), failure, mayHaveHappened };
  });
}

/** Values are compared, since a credential of Control's can be copied to any variable or file. */
function variablesOf(
  { config, env, redactor }: CallServices,
  permissions: Permissions,
  manifest: Manifest,
): Record<string, string> {
  const controls = controlsSecrets(config, env)
    .withheld()
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const entries = manifest.env.map((variable) => {
    const file = permissions.env_files[variable];
    const value = file ? readSecretFile(file) : env[variable]?.trim();
    if (!value) throw new Error(`${manifest.name} needs ${variable}, which is empty on this worker.`);
    if (controls.some((secret) => value.includes(secret))) {
      throw new Error(`${manifest.name} was not called: ${variable} holds a credential of Control's.`);
    }
    redactor.add(value);
    return [variable, value];
  });
  return Object.fromEntries(entries);
}

async function exchange<Name extends CapabilityName>(
  { config, sandbox, forbidden, redactor }: CallServices,
  { manifest, target, env, scratch, folder }: Admitted,
  { capability, scope, input, idempotencyKey, workspace, signal }: CallRequest<Name>,
): Promise<{ output: Outputs[Name] } | { reason: string; sent: boolean }> {
  const gateway = await openGateway({ socketDir: scratch, allowHosts: hostsOf(manifest, target), forbidden });
  const late = AbortSignal.timeout(manifest.timeout);
  const tool = manifest.capabilities[capability]?.tool;
  const connection = new ProviderConnection(env, tool, AbortSignal.any([signal, late]));
  const message = { capability, scope, idempotencyKey, ...input };

  async function askProgram(program: Program): Promise<string> {
    const home = join(scratch, 'home');
    await mkdir(home);
    const mounts = workspace ? [{ host: workspace, inside: '/checkout' }] : [];
    const opened = await sandbox.open({ workspace: folder, readOnly: true, home, mounts, gateway });
    const whole = mounts[0] ? { ...message, workspace: opened.pathOf(mounts[0]) } : message;
    return connection.askProgram(opened, program, Object.keys(config.sandbox.env), whole);
  }

  try {
    const text = await ('url' in target ? connection.askService(gateway, target, message) : askProgram(target));
    return { output: parseAnswer(capability, text, redactor) };
  } catch (error) {
    const cause = connection.signal.aborted
      ? connection.signal.reason
      : (error instanceof Error && error.cause) || error;
    const limitMet = connection.child?.limitMet;
    const fault = limitMet ? `it ${stoppedAt(limitMet)}` : messageOf(cause);
    const what = late.aborted ? `it did not answer within ${formatDuration(manifest.timeout)}` : fault;
    const refused = listSome(gateway.refusedHosts(), 5);
    const faults = gateway.faults().map((sentence) => sentence.replace(/\.$/, ''));
    // Scrubbed before it is cut, so that no half of a secret is left.
    const said = redactor.scrub(connection.errors).trim().slice(-MAX_REASON_CHARS);
    const parts = [what, refused && `It may not reach ${refused}`, ...faults, said && `Its last words: ${said}`];
    const reason = parts.filter(Boolean).map((part) => redactor.line(part, 2 * MAX_REASON_CHARS));
    return { reason: reason.join('. '), sent: connection.sent };
  } finally {
    await connection.close();
    await gateway.close();
  }
}

function parseAnswer<Name extends CapabilityName>(capability: Name, text: string, redactor: Redactor): Outputs[Name] {
  const scrub = (_key: string, value: unknown) =>
    typeof value === 'string' ? redactor.scrub(value) : (value ?? undefined);
  const [error, data] = attempt(() => JSON.parse(text, scrub));
  if (error) throw new Error(`its answer is not JSON: ${text || 'it is empty'}`);
  const parsed = OUTPUT_SCHEMAS[capability].safeParse(data);
  if (parsed.success) return parsed.data;
  throw new Error(`its answer is not that of ${capability}: ${z.prettifyError(parsed.error)}`);
}
