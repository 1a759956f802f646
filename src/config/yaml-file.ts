import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../core/errors.ts';

export type Parsed<Value> = { value: Value } | { problems: string[] };

/** Parses and validates YAML. Each problem reads `file:line: key: what is wrong`. */
export function parseYaml<Schema extends z.ZodType>(
  file: string,
  source: string,
  schema: Schema,
): Parsed<z.output<Schema>> {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) return { problems: [`${at(syntaxError.pos[0])}: ${syntaxError.message}`] };

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    return { problems: [`${file}: ${messageOf(error)}; put quotes around a value that starts with *`] };
  }

  const parsed = schema.safeParse(data, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) });
  if (parsed.success) return { value: parsed.data };
  const problems = parsed.error.issues.flatMap((issue) => {
    const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
    return paths.map((path) => `${at(offsetOf(document, path))}: ${path.join('.') || 'the file'}: ${message}`);
  });
  return { problems };
}

/** Where a key is written, or its nearest parent that is. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    let marker: unknown;
    if (isMap(node)) {
      const wanted = String(step).toLowerCase();
      const pair = node.items.findLast(({ key }) => isScalar(key) && String(key.value).toLowerCase() === wanted);
      [marker, node] = [pair?.key, pair?.value];
    } else if (isSeq(node)) {
      marker = node = node.items[Number(step)];
    }
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
