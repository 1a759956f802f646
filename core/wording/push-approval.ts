import { type FilePatch, smallestThatFit } from '../diff.ts';
import { spellOutInvisible } from '../invisible.ts';
import { short } from '../names.ts';
import { asCode, codeBlock, codeSpan, plain } from './markdown.ts';
import { changeMarker } from './markers.ts';
import { clip, listSome, paragraphs, plural } from './text.ts';

/** GitHub takes 65,536 characters, and the rest of the comment needs some. */
const MAX_DIFF = 55_000;
const NAMED_FILES = 20;

export interface WaitingChange {
  sha: string;
  outsider: string;
  exposures: string[];
  patches: FilePatch[];
  /** Where the operator finds the commit: a key of the store, and the ref in that bundle. */
  bundle: { key: string; ref: string };
}

export function whyApprovalIsNeeded({ sha, outsider, exposures }: WaitingChange): string {
  const danger = `Text from ${outsider}, who has no write access, influenced it, and CI would run it with secrets`;
  return `${short(sha)} is verified, and is not pushed until a person approves it. ${danger}: ${listSome(exposures, 3)}.`;
}

export function changeComment(change: WaitingChange): string {
  const { sha, patches, bundle } = change;
  const readable = patches.map((patch) => ({ ...patch, text: asCode(spellOutInvisible(patch.text)) }));
  // Each line may be indented.
  const fitting = smallestThatFit(readable, MAX_DIFF, (text) => text.length + text.split('\n').length + 1);
  const nameOf = ({ path }: FilePatch): string => codeSpan(clip(spellOutInvisible(path), 80));
  const named = (files: FilePatch[]): string => listSome(files.map(nameOf), NAMED_FILES);
  const tooLong = readable.filter((patch) => !fitting.includes(patch));
  const opaque = fitting.filter(({ isOpaque }) => isOpaque);
  return paragraphs(
    `${changeMarker(sha)}\n**A change waits for approval.** ${plain(whyApprovalIsNeeded(change))}`,
    tooLong.length > 0 && `⚠️ **It is too long for a comment.** Not shown: ${named(tooLong)}.`,
    opaque.length > 0 && `⚠️ **A diff cannot show the content of** ${named(opaque)}.`,
    tooLong.length + opaque.length > 0 &&
      `To read all of it, ask Control's operator: \`agent-control diff\` and the dashboard show the text, and the commit is the file ${codeSpan(bundle.key)} in its store. In a clone, run \`git fetch FILE ${bundle.ref}\` and \`git diff origin/HEAD...FETCH_HEAD\`. Or ask for a smaller change with \`/control tell TEXT\`.`,
    `All that ${sha} changes against the base, in ${plural(patches.length, 'file')}:`,
    fitting.length > 0 && codeBlock(fitting.map(({ text }) => text).join('\n'), 'diff'),
    `To have it pushed, someone with write access comments \`/control approve ${short(sha)}\`.`,
  );
}
