import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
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
  // To the parser a lone CR ends no line, so an opening comment would swallow the whole file.
  const document = parseDocument(source.replace(/\r\n?/g, '\n'), { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) return { problems: [`${at(syntaxError.pos[0])}: ${syntaxError.message}`] };

  const tagged = findTag(document);
  if (tagged !== undefined) return { problems: [`${at(tagged)}: put quotes around a value that starts with !`] };
  keepVariablesAsWritten(document);

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    return { problems: [`${file}: ${messageOf(error)}; put quotes around a value that starts with *`] };
  }

  const parsed = schema.safeParse(data, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) });
  if (parsed.success) return { value: parsed.data };
  const problems = parsed.error.issues.flatMap(nearestChoice).flatMap((issue) => {
    const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
    return paths.map((path) => `${at(offsetOf(document, path))}: ${path.join('.') || 'the file'}: ${message}`);
  });
  return { problems };
}

/** Of a value that may have several forms, what is wrong with the one that it seems to have. */
function nearestChoice(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [issue];
  const hasItsType = (issues: z.core.$ZodIssue[]): boolean =>
    !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0) && !issues.some(isTextWithColon);
  const nearest = issue.errors.find(hasItsType) ?? issue.errors[0] ?? [];
  return nearest.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

/** `- echo done: yes` is a mapping to YAML, and no key of Control's has a space. */
function isTextWithColon(issue: z.core.$ZodIssue): boolean {
  return issue.code === 'unrecognized_keys' && issue.keys.some((key) => key.includes(' '));
}

/** YAML takes the ! of `! grep TODO` for a tag and drops it, which would turn the check around. */
function findTag(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Scalar(_key, { tag, range }) {
      if (tag?.startsWith('!')) offset ??= range?.[0];
    },
  });
  return offset;
}

/** The values of an `env` mapping are text: 3.10 must not become 3.1, nor 022 become 22. */
function keepVariablesAsWritten(document: Document): void {
  visit(document, {
    Pair(_key, { key, value: variables }) {
      if (String(key).toLowerCase() !== 'env' || !isMap(variables)) return;
      for (const { value } of variables.items) if (isScalar(value) && value.value !== null) value.value = value.source;
    },
  });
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
