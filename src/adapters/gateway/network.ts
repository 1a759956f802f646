import type { Config } from '../../config/control-schema.ts';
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
}

/** What the operator lets a repository's sandboxes reach. */
export interface Network {
  openGateway(request: GatewayRequest): Promise<Gateway>;
}

/** `forbidden` is the `host:port` of Control's listeners and of Temporal. */
export function operatorsNetwork({ sandbox }: Config, forbidden: string[]): Network {
  return {
    openGateway({ socketDir, withEffectHosts, model }) {
      const allowHosts = withEffectHosts ? [...sandbox.allow_hosts, ...sandbox.effect_hosts] : sandbox.allow_hosts;
      return openGateway({ socketDir, allowHosts, forbidden, model });
    },
  };
}
