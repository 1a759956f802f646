import { withoutInvisible } from '../../core/invisible.ts';
import { sameName } from '../../core/names.ts';
import { hasMarker } from '../../core/wording/markers.ts';
import { clip } from '../../core/wording/text.ts';
import { authorshipOf, readText, type TextReading } from './approved-text.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { isStillAt, readEvents, readIssue } from './issues.ts';
import { findOutsider } from './outsider.ts';

const MAX_LINKED_TEXT = 20_000;

/** The number that a reference names, and whether it is in this repository. Undefined for any other link. */
export function parseReference(
  reference: string,
  repo: string,
  site: URL,
): { name: string; number: number; isOwn: boolean } | undefined {
  const url = URL.parse(reference);
  const pattern = url
    ? /^\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,9})(?:\/|$)/
    : /^(?:([\w.-]+\/[\w.-]+)?#|GH-)(\d{1,9})$/i;
  const [, where = repo, number] =
    (url && url.origin !== site.origin ? null : pattern.exec(url?.pathname ?? reference)) ?? [];
  const isOwn = sameName(where, repo);
  return number === undefined
    ? undefined
    : { name: `${isOwn ? '' : where}#${Number(number)}`, number: Number(number), isOwn };
}

/** The text of an Issue or pull request as it was at `approvedAt`, or why it is left out. Undefined if there is none. */
export async function readLinked(
  api: RepoApi,
  number: number,
  approvedAt: string,
  { trust, markdown }: Omit<TextReading, 'source'>,
): Promise<{ text: string; isCut: boolean } | { leftOut: string } | undefined> {
  const issue = await unlessStatus([404, 410], readIssue(api, number));
  if (!issue) return undefined;
  if (!isStillAt(issue, api.name, number)) return { leftOut: 'it was moved to another repository' };
  const written = await readText(api, number, issue.pull_request !== undefined);
  const events = await readEvents(api, number);
  if (hasMarker(written.body)) return { leftOut: 'an agent wrote it' };
  const outsider = await findOutsider(api, trust, { ...authorshipOf(written, events), source: undefined });
  if (outsider) return { leftOut: `${outsider}, who has no write access, wrote or edited it` };
  const renamings = events.filter(({ event }) => event === 'renamed').map(({ created_at }) => created_at);
  const changes = [issue.created_at, ...renamings, ...written.edits.map(({ editedAt }) => editedAt)];
  if (changes.some((at) => Date.parse(at) > Date.parse(approvedAt)))
    return { leftOut: 'it was written or edited after the label' };
  const text = `${withoutInvisible(written.title)}\n\n${await markdown.shownOrStart(written.body)}`;
  return { text: clip(text, MAX_LINKED_TEXT), isCut: text.length > MAX_LINKED_TEXT };
}
