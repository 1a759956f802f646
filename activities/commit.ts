import { withKeyCopy } from '../adapters/git/signing.ts';
import { withTrailer } from '../core/wording/description.ts';
import type { GitContext } from './origin.ts';
import type { Ports } from './ports.ts';

export type CommitPorts = Ports<'config' | 'github' | 'host'>;

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  signsOff: boolean;
}

/** Makes a commit that is to be published, as Control's account or as `commits` says. Writes its bundle to `file`. */
export async function makeCommit(
  { ports, record, staging, remote }: Pick<GitContext<CommitPorts>, 'ports' | 'record' | 'staging' | 'remote'>,
  { tree, parents, message, signsOff }: NewCommit,
  file: string,
): Promise<string> {
  const { name, email, signing_key_file: keyFile } = ports.config.commits;
  const account = name && email ? { name, email } : await ports.github(record.repo, { signal: remote.signal }).author();
  const author = { name: name ?? account.name, email: email ?? account.email };
  const text = signsOff ? withTrailer(message, `Signed-off-by: ${author.name} <${author.email}>`) : message;
  const commit = (key?: string): Promise<string> => staging.commit(tree, parents, { message: text, author, key });
  // In a folder of its own, which no sandbox has.
  const sha = await (keyFile ? ports.host.withScratch((folder) => withKeyCopy(keyFile, folder, commit)) : commit());
  await staging.bundle(sha, parents, file);
  return sha;
}
