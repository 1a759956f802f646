import { sameName } from '../../core/names.ts';
import { endsWithSubmissionMarker } from '../../core/wording/markers.ts';
import { sourceNamedIn } from '../../core/wording/source.ts';
import { oneLine } from '../../core/wording/text.ts';
import type { RepoApi } from './client.ts';
import { type Actor, loginOf, type Trust } from './trust.ts';

export interface Authorship {
  body: string;
  author: Actor;
  /** All who have changed its title or body. */
  editors: Actor[];
  /** The source that Control opened it for, as the store has it. */
  source: string | undefined;
}

/** Who without write access wrote or edited an Issue's text. A maintainer's edit does not make it the maintainer's. */
export async function findOutsider(
  api: RepoApi,
  trust: Trust,
  { body, author, editors, source }: Authorship,
): Promise<string | null> {
  const isControls = endsWithSubmissionMarker(body) && isLogin(author, await api.login());
  const sender = source ?? (isControls ? sourceNamedIn(body) : undefined);
  // A damaged file may have lost the name, but still says that there was one.
  if (sender !== undefined) return oneLine(`the source ${sender}`, 100);
  // Any other Issue of Control's came with the API token, whose holder may approve anything.
  const writers = isControls ? editors.filter((editor) => loginOf(editor) !== loginOf(author)) : [author, ...editors];
  for (const writer of writers) if (!(await trust(writer))) return loginOf(writer);
  return null;
}

/** GraphQL names a bot without the suffix that its login has. */
function isLogin(actor: Actor, login: string): boolean {
  const name = loginOf(actor).replace(/\[bot\]$/, '');
  return sameName(actor?.type === 'Bot' ? `${name}[bot]` : name, login);
}
