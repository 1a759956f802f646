import { identity, type Json, renderAccount, renderInstallation } from '../render/account.ts';
import { found } from './errors.ts';
import { fullName, type GitHub, installationAt, installationOn } from './state.ts';
import type { App, Installation, Repository } from './types.ts';

/** `delete` and `suspend` apply to the installation on the repository's owner, and `remove` to the repository alone. */
export type Withdrawal = 'delete' | 'suspend' | 'remove';

/** Takes an App's access away, as an owner does in the settings. Returns a function that gives it back. */
export function withdrawApp(gh: GitHub, app: App, repo: Repository, how: Withdrawal): () => void {
  const installation = found(installationOn(gh, app, repo));
  if (how === 'remove') {
    const listed = [{ ...identity('R', repo.id), name: repo.name, full_name: fullName(repo), private: true }];
    const emitChange = (action: 'added' | 'removed'): void =>
      emit(gh, app, installation, 'installation_repositories', {
        ...{ action, repositories_added: [], repositories_removed: [], [`repositories_${action}`]: listed },
        ...{ repository_selection: 'selected', requester: null },
      });
    installation.removed.add(repo);
    emitChange('removed');
    return () => {
      installation.removed.delete(repo);
      emitChange('added');
    };
  }

  installation.state = how === 'delete' ? 'deleted' : 'suspended';
  emit(gh, app, installation, 'installation', { action: how === 'delete' ? 'deleted' : 'suspend' });
  return () => {
    // An App that is installed again gets another id, and the old tokens stay dead.
    if (how === 'delete') app.installations.set(repo.owner, { ...installation, id: gh.nextId(), state: 'active' });
    else installation.state = 'active';
    const restored = found(installationAt(gh, app, repo.owner));
    emit(gh, app, restored, 'installation', { action: how === 'delete' ? 'created' : 'unsuspend' });
  };
}

function emit(gh: GitHub, app: App, installation: Installation, event: string, fields: Json): void {
  const sender = renderAccount(gh, installation.owner);
  gh.sendWebhook(event, { ...fields, installation: renderInstallation(gh, app, installation), sender });
}
