import { uniqBy } from 'es-toolkit';
import { z } from 'zod';
import { mayBeCommand, parseCommand } from '../../core/commands.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import { sameName } from '../../core/names.ts';
import { hasMarker } from '../../core/wording/markers.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { actor, loginOf } from './trust.ts';

const comment = z.object({
  id: z.number(),
  user: actor,
  created_at: z.string(),
  html_url: z.string(),
  body: z.string().default(''),
});
const comments = z.array(comment);
export type IssueComment = z.output<typeof comment>;

export function readComments(api: RepoApi, issue_number: number): Promise<IssueComment[]> {
  return api.list('/issues/{issue_number}/comments', { issue_number }, comments);
}

const recent = z.array(
  z
    .object({ id: z.number(), issue_url: z.string(), body: z.string().default('') })
    .transform(({ id, issue_url, body }) => {
      return { id, issue: Number(issue_url.split('/').at(-1)), isCommand: !hasMarker(body) && mayBeCommand(body) };
    }),
);

/** The repository's comments, newest first, back to the page that has `lastId`; without one, the first page. */
export function listNewComments(api: RepoApi, lastId: number | undefined): Promise<z.output<typeof recent>> {
  const isOld = ({ id }: { id: number }): boolean => lastId === undefined || id <= lastId;
  return api.list('/issues/comments', { sort: 'created', direction: 'desc' }, recent, isOld);
}

export interface MarkedComment {
  issue: number;
  marker: string;
  body: string;
  knownId?: number | undefined;
  /** The Issue was just seen to have no comment at all. */
  isBare?: boolean;
}

/** Leaves the Issue with one comment of Control's that starts with the marker, and returns its id. */
export async function ensureComment(api: RepoApi, wanted: MarkedComment): Promise<number> {
  const { issue, body, knownId, isBare } = wanted;
  const edit = (comment_id: number): Promise<IssueComment> =>
    api.write('PATCH', '/issues/comments/{comment_id}', { comment_id, body }, comment);
  if (knownId && (await unlessStatus([404], edit(knownId)))) return knownId;

  let own = isBare ? [] : await findOwn(api, wanted, await api.login());
  if (own.length === 0) {
    const created = await api.write('POST', '/issues/{issue_number}/comments', { issue_number: issue, body }, comment);
    own = [...(await findOwn(api, wanted, loginOf(created.user))), created];
  }
  // GitHub has no idempotency key. Should an attempt that had timed out have posted too, the older stays.
  const [oldest, ...doubles] = uniqBy(own, ({ id }) => id) as [IssueComment, ...IssueComment[]];
  for (const { id: comment_id } of doubles)
    await unlessStatus([404], api.write('DELETE', '/issues/comments/{comment_id}', { comment_id }, z.unknown()));
  return oldest.body === body ? oldest.id : (await edit(oldest.id)).id;
}

/** Anyone can copy a marker, so the author counts too. */
async function findOwn(api: RepoApi, { issue, marker }: MarkedComment, login: string): Promise<IssueComment[]> {
  const all = await readComments(api, issue);
  return all.filter(({ user, body }) => body.startsWith(marker) && sameName(loginOf(user), login));
}

/** A comment or a review as GitHub shows it. Empty when it shows nothing. */
export async function shownComment(markdown: MarkdownFilter, body: string, isBot: boolean): Promise<string> {
  const shown = await markdown.shownOrStart(body);
  if (!shown.trim()) return '';
  // Taking out a hidden part must not make a command. But a person may have copied one with an invisible character.
  return parseCommand(shown) && !parseCommand(isBot ? body : withoutInvisible(body)) ? `\\${shown.trimStart()}` : shown;
}
