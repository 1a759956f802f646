import { attempt } from 'es-toolkit';
import { Document, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { describeIssue, describeSyntaxError } from './yaml-errors.ts';
import {
  findMistakes,
  keepVariablesAsWritten,
  type Mistake,
  type MistakeCheck,
  USUAL_MISTAKES,
} from './yaml-mistakes.ts';

export type Parsed<Value> = { value: Value } | { problems: string[] };

/** Parses and validates YAML. Each problem reads `file:line: key: what is wrong`. */
export function parseYaml<Schema extends z.ZodType>(
  file: string,
  source: string,
  schema: Schema,
  checks: MistakeCheck[] = USUAL_MISTAKES,
): Parsed<z.output<Schema>> {
  if (source.includes('\0')) return { problems: [`${file}:1: is saved as UTF-16, or is not text; save it as UTF-8`] };
  // To the parser a lone CR ends no line, and a no-break space at the end of one is part of the value.
  const text = source.replace(/\r\n?/g, '\n').replace(/(?<![^\P{Zs} ])[^\P{Zs} ]+(?= *$)/gmu, '');
  const lineCounter = new LineCounter();
  const documents = [...parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true })];
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;

  const [syntaxError] = documents.flatMap(({ errors }) => errors);
  if (syntaxError) {
    const line = text.split('\n')[lineCounter.linePos(syntaxError.pos[0]).line - 1] ?? '';
    return { problems: [`${at(syntaxError.pos[0])}: ${describeSyntaxError(syntaxError, line)}`] };
  }
  const [document = new Document(), second] = documents.filter(
    ({ contents }) => !isScalar(contents) || contents.source,
  );
  if (second) return { problems: [`${at(second.range[0])}: a second document starts here; remove the --- or ...`] };

  keepVariablesAsWritten(document);
  const found = [...unresolvedAliases(document), ...findMistakes(document, text, checks)];
  if (found.length > 0) return { problems: found.map(({ offset, message }) => `${at(offset)}: ${message}`) };

  const [error, data] = attempt(() => document.toJS());
  if (error) return { problems: [`${file}: ${messageOf(error)}`] };
  const parsed = schema.safeParse(data ?? {}, { error: describeIssue });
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

/** YAML takes `*.lock` for a reference to an anchor. */
function unresolvedAliases(document: Document): Mistake[] {
  const found: Mistake[] = [];
  const message = 'put quotes around a value that starts with *';
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) found.push({ offset: alias.range?.[0] ?? 0, message });
    },
  });
  return found;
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
