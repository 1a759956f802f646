import type { Config } from '../../config/control-schema.ts';
import type { Environment } from '../../config/secrets.ts';
import { createSandbox } from './create-sandbox.ts';
import type { Sandbox } from './sandbox.ts';

/** The sandbox that control.yaml asks for. It never shows Control's data, the store or `secretFiles`. */
export function operatorsSandbox(config: Config, secretFiles: string[], env: Environment): Sandbox {
  const { driver, read_paths: readPaths, env: variables, limits, user_namespaces: userNamespaces } = config.sandbox;
  const hiddenPaths = [config.data_dir, ...(config.store.path ? [config.store.path] : []), ...secretFiles];
  const { capacity = config.limits.sessions, min_free_mb: minFreeMb } = config.host;
  return createSandbox({
    ...{ driver, readPaths, hiddenPaths, path: env.PATH ?? '', env: variables, hostEnv: env },
    ...{ limits, userNamespaces, host: { folder: config.data_dir, capacity, minFreeMb } },
  });
}
