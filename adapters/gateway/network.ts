import type { Config } from '../../config/control-schema.ts';
import { servesRepo } from '../../config/registries.ts';
import { type Environment, Secrets } from '../../config/secrets.ts';
import { LOOPBACK } from '../temporal/free-port.ts';
import { temporalAddress } from '../temporal/target.ts';
import type { CommandHandler } from './commands.ts';
import { type Gateway, openGateway } from './gateway.ts';
import type { ModelAccess } from './model-calls.ts';

export interface GatewayRequest {
  /** A private host folder. */
  socketDir: string;
  /** The repository that the sandbox works on, as `repos` names it. */
  repo: string;
  /** For a node whose effect a person has approved. */
  withEffectHosts?: boolean | undefined;
  model?: ModelAccess;
  commands?: CommandHandler | undefined;
}

/** What the operator lets a repository's sandboxes reach. */
export interface Network {
  openGateway(request: GatewayRequest): Promise<Gateway>;
}

/** The `host:port` of Control's listeners and of Temporal. An embedded server has `otherPorts` too. */
export function forbiddenAddresses(config: Config, otherPorts: number[] = []): string[] {
  const { temporal, listen } = config;
  const ports = [temporal.ui_port, ...otherPorts, listen.webhooks.port, listen.api.port].filter(Boolean);
  return [temporalAddress(config), ...ports.map((port) => `${LOOPBACK}:${port}`)];
}

/** Throws when a registry has no token. */
export function operatorsNetwork(config: Config, forbidden: string[], env: Environment = process.env): Network {
  const { sandbox } = config;
  const all = Object.values(new Secrets(config, env).registries());
  return {
    openGateway({ socketDir, repo, withEffectHosts, model, commands }) {
      const allowHosts = withEffectHosts ? [...sandbox.allow_hosts, ...sandbox.effect_hosts] : sandbox.allow_hosts;
      const registries = all.filter((registry) => servesRepo(registry, repo));
      return openGateway({ socketDir, allowHosts, forbidden, registries, model, commands });
    },
  };
}
