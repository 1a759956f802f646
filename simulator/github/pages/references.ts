// What GitHub makes a link of in text: #12, GH-12, owner/name#12, @login and a commit's SHA.
import { uniq } from 'es-toolkit';
import type { Element, ElementContent, Parents, RootContent, Text } from 'hast';
import { issuesClosedByPull, withoutCode } from '../model/closing-keywords.ts';
import { findAccount, findRepository, type GitHub } from '../model/state.ts';
import type { Issue, Pull } from '../model/types.ts';
import { pageUrl } from '../render/issue.ts';
import { accountPath, commitUrl, type Place } from './parts.ts';

const ISSUE = String.raw`(?:(?<name>[\w-]{1,39}/[\w.-]{1,100})?#|GH-)(?<number>\d+)`;
const REFERENCE = new RegExp(String.raw`(?<![\w/&-])(?:${ISSUE}|@(?<login>[\w-]+)|(?<sha>[\da-f]{7,40}))(?!\w)`, 'g');
const NO_LINKS_INSIDE = ['a', 'code', 'pre'];

function issueIn({ gh, repo }: Place, { groups: { name, number } = {} }: RegExpMatchArray): Issue | undefined {
  return (name ? findRepository(gh, name) : repo)?.issues.get(Number(number));
}

export function link(href: string, content: string | Element): Element {
  const child: ElementContent = typeof content === 'string' ? { type: 'text', value: content } : content;
  return { type: 'element', tagName: 'a', properties: { href }, children: [child] };
}

function linkFor(place: Place, commits: Map<string, string>, match: RegExpMatchArray): Element | undefined {
  const { login = '', sha = '' } = match.groups ?? {};
  const commit = commits.get(sha);
  if (commit) {
    const short: Text = { type: 'text', value: sha.slice(0, 7) };
    return link(commitUrl(place, commit), { type: 'element', tagName: 'code', properties: {}, children: [short] });
  }
  const account = findAccount(place.gh, login);
  if (account) return link(accountPath(account), match[0]);
  const issue = issueIn(place, match);
  return issue && link(pageUrl(place.gh, issue), match[0]);
}

function withLinks(place: Place, commits: Map<string, string>, { value }: Text): ElementContent[] {
  const parts: ElementContent[] = [];
  let done = 0;
  for (const match of value.matchAll(REFERENCE)) {
    const linked = linkFor(place, commits, match);
    if (!linked) continue;
    parts.push({ type: 'text', value: value.slice(done, match.index) }, linked);
    done = match.index + match[0].length;
  }
  return [...parts, { type: 'text', value: value.slice(done) }];
}

function linkable(parent: Parents): Parents[] {
  const inside = parent.children.flatMap((child) =>
    child.type === 'element' && !NO_LINKS_INSIDE.includes(child.tagName) ? linkable(child) : [],
  );
  return [parent, ...inside];
}

/** What names nothing stays text, so no link is dead. */
export async function linkReferences(place: Place, tree: Parents): Promise<void> {
  const parents = linkable(tree);
  const texts = parents.flatMap(({ children }) =>
    children.flatMap((child) => (child.type === 'text' ? child.value : [])),
  );
  const shas = texts.flatMap((text) => [...text.matchAll(REFERENCE)].flatMap(({ groups }) => groups?.sha ?? []));
  const commits = await place.repo.git.expand(uniq(shas));
  for (const parent of parents) {
    parent.children = parent.children.flatMap<RootContent>((child) =>
      child.type === 'text' ? withLinks(place, commits, child) : child,
    );
  }
}

/** The Issues that a pull request's description closes or mentions. */
export function issuesOf(gh: GitHub, pull: Pull): Issue[] {
  const matches = [...withoutCode(pull.body ?? '').matchAll(REFERENCE)];
  const mentioned = matches.flatMap((match) => issueIn({ gh, repo: pull.repo }, match) ?? []);
  return uniq([...issuesClosedByPull(gh, pull), ...mentioned]).filter((issue) => !issue.pull);
}
