import { hash } from 'node:crypto';
import { z } from 'zod';
import { parsePlanBlock } from '../../config/outcome-plan.ts';
import type { ApprovedText, Labeling } from '../../core/snapshot.ts';
import type { RepoApi } from './client.ts';
import { readEvents } from './issues.ts';
import { type Actor, loginOf, type Trust } from './trust.ts';

const QUERY = `query ApprovedText($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      title
      body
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
  lastEditedAt: z.string().nullable(),
  editor,
  userContentEdits: z
    .object({
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      nodes: z.array(z.object({ editedAt: z.string(), editor })),
    })
    .nullable(),
});
const reply = z.object({ repository: z.object({ issue: issueText }) });

interface Edit {
  editedAt: string;
  editor: Actor;
}

/** The Issue's text as it is now, and whether a stranger has touched it since the label. */
export async function readApprovedText(
  api: RepoApi,
  number: number,
  labeling: Labeling,
  trust: Trust,
): Promise<ApprovedText> {
  const { title, body, edits } = await readText(api, number);
  // Read after the text, so that no change of title can fall between the two.
  const events = await readEvents(api, number);
  const retitlers = events
    .filter(({ event, id }) => event === 'renamed' && id > labeling.eventId)
    .map(({ actor }) => actor);
  // Times are whole seconds, so an edit in the label's own second may have come after it.
  const editors = edits
    .filter(({ editedAt }) => Date.parse(editedAt) >= Date.parse(labeling.at))
    .map((edit) => edit.editor);

  const text = { title, body, digest: digestOf(title, body), plan: parsePlanBlock(body) };
  for (const actor of [...retitlers, ...editors]) {
    if (!(await trust(actor))) return { ...text, editedBy: loginOf(actor) };
  }
  return text;
}

export function digestOf(title: string, body: string): string {
  return hash('sha256', JSON.stringify([title, body]));
}

export async function readText(api: RepoApi, number: number): Promise<{ title: string; body: string; edits: Edit[] }> {
  const read = async (after: string | null): Promise<z.output<typeof issueText>> =>
    (await api.query(QUERY, { number, after }, reply)).repository.issue;

  const { title, body, lastEditedAt, editor, userContentEdits } = await read(null);
  const edits: Edit[] = lastEditedAt ? [{ editedAt: lastEditedAt, editor }] : [];
  for (let page = userContentEdits; page; ) {
    edits.push(...page.nodes);
    page = page.pageInfo.hasNextPage ? (await read(page.pageInfo.endCursor)).userContentEdits : null;
  }
  return { title, body, edits };
}
