import type { z } from 'zod';
import { spellOutInvisible } from '../../../core/invisible.ts';
import { describeCheck } from '../../../core/wording/checks.ts';
import { formatCount, formatTime, listSome } from '../../../core/wording/text.ts';
import type { checks } from '../../operations/checks.ts';
import type { diff } from '../../operations/diff.ts';
import { indented, paint, type Style } from '../output.ts';

type Diff = z.output<typeof diff.output>;

const COLOURS: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

export function notesOnDiff({ message, files, total }: Diff): string[] {
  const tooLong = files.filter(({ patch }) => patch === null).map(({ path }) => path);
  return [
    message,
    ...(tooLong.length > 0 ? [`Too long to show: ${listSome(tooLong, 20)}.`] : []),
    ...(total > files.length
      ? [`Only ${formatCount(files.length)} of its ${formatCount(total)} files are shown.`]
      : []),
  ];
}

/** A line keeps its carriage return, so that the patch still applies. */
export function describeDiff({ files }: Diff): string[] {
  return files
    .flatMap(({ patch }) => patch?.split('\n') ?? [])
    .map(
      (line) =>
        paint(spellOutInvisible(line.replace(/\r$/, '')), COLOURS[line.charAt(0)]) + (line.endsWith('\r') ? '\r' : ''),
    );
}

export function describeChecks({ runs, total }: z.output<typeof checks.output>): string[] {
  if (total === 0) return ['Nothing has been checked yet.'];
  const lines = runs.flatMap(({ title, at, session, checks: ran }) => [
    paint(
      [title, session && `session ${session}`, at && formatTime(Date.parse(at))].filter(Boolean).join(', '),
      'bold',
    ),
    ...ran.flatMap((check) => [
      paint(`  ${describeCheck(check)}`, check.passed ? 'green' : 'red'),
      ...(check.output ? [indented(check.output, 4)] : []),
    ]),
    '',
  ]);
  return total > runs.length ? [...lines, `Of ${total} runs. Add --limit ${total} for all.`] : lines.slice(0, -1);
}
