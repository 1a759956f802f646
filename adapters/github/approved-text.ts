import { hash } from 'node:crypto';
import { z } from 'zod';
import { parseOutcomePlanBlock } from '../../config/outcome-plan.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import type { ApprovedText, Labeling } from '../../core/snapshot.ts';
import { withoutOwnMarks } from '../../core/wording/markers.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import type { RepoApi } from './client.ts';
import { type IssueEvent, readEvents } from './issues.ts';
import { type Authorship, findOutsider } from './outsider.ts';
import { pageOf } from './transport.ts';
import { type Actor, loginOf, type Trust } from './trust.ts';

const queryFor = (
  kind: 'issue' | 'pullRequest',
): string => `query ApprovedText($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    issue: ${kind}(number: $number) {
      title
      body
      author { login __typename }
      lastEditedAt
      editor { login __typename }
      userContentEdits(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { editedAt editor { login __typename } }
      }
    }
  }
}`;

const editor = z
  .object({ login: z.string(), __typename: z.string() })
  .transform(({ login, __typename }) => ({ login, type: __typename }))
  .nullable();

const issueText = z.object({
  title: z.string(),
  body: z.string(),
  author: editor,
  lastEditedAt: z.string().nullable(),
  editor,
  userContentEdits: pageOf(z.object({ editedAt: z.string(), editor })).nullable(),
});
const reply = z.object({ repository: z.object({ issue: issueText }) });

interface WrittenText {
  title: string;
  body: string;
  author: Actor;
  edits: { editedAt: string; editor: Actor }[];
}

export interface TextReading {
  trust: Trust;
  markdown: MarkdownFilter;
  /** The source that Control opened the Issue for. */
  source: string | undefined;
}

/** The Issue's text as GitHub shows it now, and whether someone without write access has changed it since the label. */
export async function readApprovedText(
  api: RepoApi,
  { number, isPull }: { number: number; isPull: boolean },
  labeling: Labeling,
  { trust, markdown, source }: TextReading,
): Promise<ApprovedText> {
  const written = await readText(api, number, isPull);
  // Read after the text, so that no change of title can fall between the two.
  const events = await readEvents(api, number);
  const retitlers = events
    .filter(({ event, id }) => event === 'renamed' && id > labeling.eventId)
    .map(({ actor }) => actor);
  // Times are whole seconds, so an edit in the label's own second may have come after it.
  const editors = written.edits
    .filter(({ editedAt }) => Date.parse(editedAt) >= Date.parse(labeling.at))
    .map((edit) => edit.editor);

  // A title is no Markdown.
  const title = withoutInvisible(written.title);
  const shown = await markdown.shown(written.body);
  const body = shown ?? '';
  const text = {
    title,
    body,
    digest: digestOf(written.title, written.body),
    plan: parseOutcomePlanBlock(body),
    outsider: await findOutsider(api, trust, { ...authorshipOf(written, events), source }),
    hadHidden: withoutOwnMarks(written.title + written.body) !== withoutOwnMarks(title + body),
    isTooComplex: shown === undefined,
  };
  for (const actor of [...retitlers, ...editors]) {
    if (!(await trust(actor))) return { ...text, editedBy: loginOf(actor) };
  }
  return text;
}

/** Who without write access has written or edited the Issue's text so far. */
export async function readOutsider(
  api: RepoApi,
  number: number,
  trust: Trust,
  source: string | undefined,
): Promise<string | null> {
  const authorship = authorshipOf(await readText(api, number), await readEvents(api, number));
  return findOutsider(api, trust, { ...authorship, source });
}

export function authorshipOf({ body, author, edits }: WrittenText, events: IssueEvent[]): Omit<Authorship, 'source'> {
  const retitlers = events.filter(({ event }) => event === 'renamed').map(({ actor }) => actor);
  return { body, author, editors: [...edits.map(({ editor }) => editor), ...retitlers] };
}

export function digestOf(title: string, body: string): string {
  return hash('sha256', JSON.stringify([title, body]));
}

export async function readText(api: RepoApi, number: number, isPull = false): Promise<WrittenText> {
  const read = async (after: string | null): Promise<z.output<typeof issueText>> =>
    (await api.query(queryFor(isPull ? 'pullRequest' : 'issue'), { number, after }, reply)).repository.issue;

  const { title, body, author, lastEditedAt, editor, userContentEdits } = await read(null);
  const edits = lastEditedAt ? [{ editedAt: lastEditedAt, editor }] : [];
  for (let page = userContentEdits; page; ) {
    edits.push(...page.nodes);
    page = page.pageInfo.hasNextPage ? (await read(page.pageInfo.endCursor)).userContentEdits : null;
  }
  return { title, body, author, edits };
}
