import { codeBlock, codeSpan, defuse, visible } from './markdown.ts';
import { SOURCE_MARKER } from './markers.ts';
import { clip, formatTime, oneLine, plural } from './text.ts';

export const MAX_SOURCE_TITLE = 256;
/** Making a text harmless can double it, and GitHub takes 65,536 characters. */
export const MAX_SOURCE_BODY = 30_000;

export interface SourceText {
  title: string;
  body: string;
}

export function sourceIssue(source: string, key: string, { title, body }: SourceText): SourceText {
  const origin = `Opened by the source ${codeSpan(source)} for the key ${codeSpan(key)}. A source is an outside system, such as a monitor. Its later events with this key are added to this Issue.`;
  return {
    title: clip(defuse(oneLine(title, MAX_SOURCE_TITLE)), MAX_SOURCE_TITLE),
    body: body.trim() ? `${verbatim(body)}\n\n${origin}` : origin,
  };
}

/** The name in the line that `sourceIssue` ends with. */
export function sourceNamedIn(body: string): string | undefined {
  return /^Opened by the source `([^`]+)` for the key /m.exec(body)?.[1];
}

export function sourceComment(source: string, count: number, latest: SourceText & { at: number }): string {
  const tally = `The source ${codeSpan(source)}, an outside system such as a monitor, has sent ${plural(count, 'event')} for this Issue.`;
  const text = verbatim(`${oneLine(latest.title, MAX_SOURCE_TITLE)}\n\n${latest.body}`);
  return `${SOURCE_MARKER}\n${tally} The latest, at ${formatTime(latest.at)}:\n\n${text}`;
}

/** A code block with no fence left inside it, so that no reader of the Issue finds a block of the sender's making. */
function verbatim(text: string): string {
  return codeBlock(visible(text).replace(/`{3,}|~{3,}/g, (fence) => [...fence].join(' ')));
}
