import type { Code } from 'mdast';
import { OUTCOME_BLOCK } from '../../core/contract/outcome.ts';
import { GRAPH_BLOCK } from '../../core/graph/spec.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import { type Edit, editMatches, spanOf } from './edits.ts';
import { shownFormula } from './maths.ts';

const LANGUAGE = /^[\w+#.-]{1,16}$/;
const DIAGRAM_NOTES = /%%\{[\s\S]*?\}%%|%%.*|\baccDescr\s*\{[^}]*\}|\bacc(?:Title|Descr)\s*:.*/g;

/** A fenced block is shown as written, but for its info string and the kinds that GitHub draws. */
export function editCode(source: string, node: Code): Edit[] {
  const { start, end } = spanOf(node);
  const written = source.slice(start, end);
  const [opening, fence, info] = /^(`{3,}|~{3,})([^\r\n]*)/.exec(written) ?? [];
  if (!opening || !fence) return [];
  const content = { start: start + opening.length, end };
  const language = node.lang?.toLowerCase();
  if (language === 'math' && !shownFormula(node.value)) return [{ start, end }];

  const edits = [
    ...(language === 'math' ? editMatches(source, content, /.?%.*/g, shownFormula) : []),
    ...(language === 'mermaid' ? editMatches(source, content, DIAGRAM_NOTES, () => '') : []),
  ];
  const words = info?.split(/\s+/).filter(Boolean) ?? [];
  const kept = words.filter(
    (word, index) => (index === 0 && LANGUAGE.test(word)) || [GRAPH_BLOCK, OUTCOME_BLOCK].includes(word.toLowerCase()),
  );
  if (kept.length < words.length) edits.push({ start: start + fence.length, end: content.start, text: kept.join(' ') });
  return [...edits, ...lengthenFence(node, written, fence)];
}

/** A line that only an invisible character kept from closing the block must not close it once that is gone. */
function lengthenFence(node: Code, written: string, fence: string): Edit[] {
  const { start, end } = spanOf(node);
  const mark = fence.charAt(0);
  const shown = withoutInvisible(node.value);
  const runs = shown === node.value ? [] : (shown.match(new RegExp(`${mark}+`, 'g')) ?? []);
  const length = Math.max(0, ...runs.map((run) => run.length)) + 1;
  if (length <= fence.length) return [];
  const text = mark.repeat(length);
  const closing = new RegExp(`(?<=[\\r\\n][ \\t>]*)${fence}+[ \\t]*$`).exec(written);
  return [
    { start, end: start + fence.length, text },
    ...(closing ? [{ start: start + closing.index, end, text }] : []),
  ];
}
