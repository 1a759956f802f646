import type { Ports } from '../activities/ports.ts';
import { Records } from '../adapters/store/records.ts';
import { ServedRepos } from '../adapters/store/served-repos.ts';
import type { Store } from '../adapters/store/store.ts';
import type { Config } from '../config/control-schema.ts';

/** The ports that both halves of Control make anew at a reload. */
export function settingsPorts(store: Store, config: Config): Ports<'config' | 'records' | 'served'> {
  return { config, records: new Records(store, config), served: new ServedRepos(store, config.repos) };
}
