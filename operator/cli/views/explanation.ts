import type { z } from 'zod';
import { formatTime } from '../../../core/wording/text.ts';
import type { explain } from '../../operations/explain.ts';
import { fieldList, indented, paint, table } from '../output.ts';
import { heading, phaseOf } from './issues.ts';

type Explanation = z.output<typeof explain.output>;

export function describeExplanation(view: Explanation): string[] {
  const { blocker, plan, kept } = view;
  const entries = view.timeline.map(({ at, phase, text, isFailure, message }) => [
    paint(`  ${formatTime(Date.parse(at))}`, 'dim'),
    phase ? phaseOf({ phase }) : '',
    paint(message ? `${text} (${message})` : text, isFailure ? 'red' : 'none'),
  ]);
  // The sections have these in full.
  const facts = view.facts.filter(({ name }) => name !== 'The agent says');
  return [
    ...heading(view),
    ...section('The agent asks', view.question),
    ...section('The agent says', blocker?.agentSays ?? view.answer),
    ...section('Detail', blocker?.output),
    ...section(`Plan, version ${plan?.version} (${plan?.state})`, unescaped(plan?.text)),
    ...view.actions.flatMap(({ subject, objective }) => section(`The effect of ${subject}`, objective)),
    ...section('Evidence', unescaped(view.evidence)),
    ...section('Notes', unescaped(view.notes)),
    ...section(
      'Kept for the agent',
      kept.map(({ by, node, text }) => `From ${by}${node ? `, for ${node}` : ''}: ${text}`).join('\n'),
    ),
    paint('Facts', 'bold'),
    ...fieldList([['Next step', view.step], ...facts.map(({ name, value }): [string, string] => [name, value])]),
    '',
    ...section('What would unblock it', view.unblock),
    ...section('What you can do from here', view.actions.map((action) => commandFor(view.issue, action)).join('\n')),
    paint('Timeline', 'bold'),
    ...table(entries),
  ];
}

function section(title: string, text: string | null | undefined): string[] {
  return text ? [paint(title, 'bold'), indented(text), ''] : [];
}

/** Without the escapes that only GitHub needs. Code is left as it is. */
function unescaped(markdown: string | null | undefined): string | undefined {
  return markdown?.replace(/(`+)[\s\S]*?\1|\\([\\`*[\]|~$_#=-])|&(lt|amp);/g, (all, ticks, escaped, entity) =>
    ticks ? all : (escaped ?? (entity === 'lt' ? '<' : '&')),
  );
}

/** The agent chooses a path's name, and a shell must take it as text. */
function quoted(text: string): string {
  return /^[\w./][\w./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

function commandFor(issue: string, { name, node, path, subject, revision }: Explanation['actions'][number]): string {
  const given = { tell: 'TEXT', allow: path ? quoted(path.replace(/^-/, './-')) : 'PATH', approve: subject }[
    name as string
  ];
  const words = [name, quoted(issue), given, node && `--node ${node}`, revision && `--revision ${revision}`];
  return `agent-control ${words.filter(Boolean).join(' ')}`;
}
