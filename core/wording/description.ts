// A pull request's title and description, and a commit's message.

import type { IssueRecord } from '../issue/record.ts';
import type { Verdict } from '../issue/state.ts';
import { evidenceBlock } from './evidence.ts';
import { defuse, plain, quoteMarkdown, withoutOrders } from './markdown.ts';
import { CHECKS_MARKERS } from './markers.ts';
import { clip, oneLine, paragraphs } from './text.ts';

/** GitHub refuses a longer description. */
const MAX_BODY = 65_536;
export const MAX_DESCRIPTION = 20_000;
const BODY_WIDTH = 72;
const AGENTS_PART =
  /<!-- agent-control:description (\w+) -->\r?\n([\s\S]*?)\r?\n<!-- agent-control:description-end -->/;

export function changeTitle(title: string): string {
  // A check may want a package's name as the scope, exactly.
  const [, type = '', rest = ''] = /^(\w+\(@[\w.-]+\/[\w.-]+\)!?: )?(.*)/.exec(oneLine(title, 200)) ?? [];
  return clip(type + defuse(rest), 250) || 'Resolve an Issue';
}

/** The first paragraph that is neither a heading, a list nor code. */
export function leadOf(markdown: string): string {
  const blocks = markdown
    .replace(/^(`{3,}|~{3,})[\s\S]*?(^\1|$(?![\s\S]))|<!--[\s\S]*?-->|^#+ .*/gm, '')
    .split(/\n\s*\n/);
  return oneLine(blocks.find((block) => /^\s*(?:[\p{L}\d"“`@]|\*\*)/u.test(block)) ?? '', 1000);
}

export function issueTrailer(issueNumber: number): string {
  return `Issue: #${issueNumber}`;
}

/** Short, as a check on commit messages could be mended only by rewriting the branch. */
export function commitMessage(title: string, issueNumber: number, description: string): string {
  const body = leadOf(description).replace(new RegExp(`(.{1,${BODY_WIDTH}}|\\S+)(?: |$)`, 'g'), '$1\n');
  return paragraphs(changeTitle(title), defuse(body).trim(), `${issueTrailer(issueNumber)}\n`);
}

export interface Describing {
  record: IssueRecord;
  verdict: Verdict;
  /** The agent's description as harmless Markdown, if there is one. */
  text: string | undefined;
  digest(text: string): string;
}

export function newBody({ record, text = '', digest }: Describing): string {
  return `Closes #${record.number}\n\n${agentsPart(withoutOrders(text), digest)}`;
}

export function agentsTextIn(body: string): string | undefined {
  return AGENTS_PART.exec(body)?.[2];
}

/** Its marker has the digest of its text, which shows whether a person has edited that since. */
function agentsPart(text: string, digest: Describing['digest']): string {
  return `<!-- agent-control:description ${digest(text)} -->\n${text}\n<!-- agent-control:description-end -->`;
}

/** Puts the newest evidence at the top, and the agent's newest text in place of its last. People's edits stay. */
export function updatedBody(body: string, { record, verdict, text: given, digest }: Describing): string {
  const text = given === undefined ? undefined : withoutOrders(given);
  const [start, end] = CHECKS_MARKERS.map((marker) => body.indexOf(marker)) as [number, number];
  const parts = start < 0 || end < start ? [body] : [body.slice(0, start), body.slice(end + CHECKS_MARKERS[1].length)];
  const current = paragraphs(...parts.map((part) => part.trim()));
  const [, written, shown] = AGENTS_PART.exec(current) ?? [];
  const isEdited = shown === undefined || digest(shown.replaceAll('\r\n', '\n')) !== written;
  const rest = isEdited || text === undefined ? current : current.replace(AGENTS_PART, () => agentsPart(text, digest));

  const isBehind = isEdited && text && (written ? written !== digest(text) : record.work.description?.isRevised);
  const account = isBehind
    ? `Control leaves the description below as it is, since a person ${written ? 'has' : 'may have'} edited it.\n\n<details><summary>The agent's newer description, which Control has not checked</summary>\n\n${quoteMarkdown(text)}\n\n</details>`
    : !isEdited &&
      `Control's evidence ends here. The agent (${plain(record.run.agent ?? '')}) wrote what follows, and Control has not checked it.`;
  const evidence = withoutOrders(evidenceBlock(record, verdict));
  const tops = [
    paragraphs(evidence, account),
    `The evidence for ${verdict.sha} is on Issue #${record.number}, as it does not fit here.`,
  ];
  const bodies = [...tops.map((top) => paragraphs(CHECKS_MARKERS.join(`\n${top}\n\n---\n`), rest)), current];
  return bodies.find(({ length }) => length <= MAX_BODY) ?? current;
}

export function withTrailer(message: string, trailer: string): string {
  const lines = message.trimEnd().split('\n');
  if (lines.includes(trailer)) return message;
  const endsInTrailer = lines.length > 1 && /^[\w-]+: /.test(lines.at(-1) ?? '');
  return [...lines, ...(endsInTrailer ? [] : ['']), trailer, ''].join('\n');
}
