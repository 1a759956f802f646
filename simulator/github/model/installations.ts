import { identity, type Json, renderAccount, renderInstallation } from '../render/account.ts';
import { fullName, type Hub, installationAt, installationOn } from './hub.ts';
import { found } from './refusal.ts';
import type { App, Installation, Repository } from './types.ts';

/** `delete` and `suspend` apply to the installation on the repository's owner, and `remove` to the repository alone. */
export type Withdrawal = 'delete' | 'suspend' | 'remove';

/** Takes an App's access away, as an owner does in the settings. Returns a function that gives it back. */
export function withdrawApp(hub: Hub, app: App, repo: Repository, how: Withdrawal): () => void {
  const installation = found(installationOn(hub, app, repo));
  if (how === 'remove') {
    const listed = [{ ...identity('R', repo.id), name: repo.name, full_name: fullName(repo), private: true }];
    const announceChange = (action: 'added' | 'removed'): void =>
      announce(hub, app, installation, 'installation_repositories', {
        ...{ action, repositories_added: [], repositories_removed: [], [`repositories_${action}`]: listed },
        ...{ repository_selection: 'selected', requester: null },
      });
    installation.removed.add(repo);
    announceChange('removed');
    return () => {
      installation.removed.delete(repo);
      announceChange('added');
    };
  }

  installation.state = how === 'delete' ? 'deleted' : 'suspended';
  announce(hub, app, installation, 'installation', { action: how === 'delete' ? 'deleted' : 'suspend' });
  return () => {
    // An App that is installed again gets another id, and the old tokens stay dead.
    if (how === 'delete') app.installations.set(repo.owner, { ...installation, id: hub.nextId(), state: 'active' });
    else installation.state = 'active';
    const restored = found(installationAt(hub, app, repo.owner));
    announce(hub, app, restored, 'installation', { action: how === 'delete' ? 'created' : 'unsuspend' });
  };
}

function announce(hub: Hub, app: App, installation: Installation, event: string, fields: Json): void {
  const sender = renderAccount(hub, installation.owner);
  hub.sendWebhook(event, { ...fields, installation: renderInstallation(hub, app, installation), sender });
}
