import type { Measure } from '../issue/state.ts';
import { sameName } from '../names.ts';
import { formatCount, listSome, oneLine, plural } from '../wording/text.ts';

export type RouteRules = Measure['rules'];

export interface Route {
  name: 'routine' | 'material';
  reasons: string[];
}

/** A fact that is undefined could not be read, and the safe route is taken. */
export function projectRoute(labels?: string[], change?: Measure['facts'], rules?: RouteRules): Route {
  if (!labels || !change || !rules) {
    const unread = Object.entries({ 'The labels': labels, 'The change': change, "The policy's rules": rules });
    return { name: 'material', reasons: unread.flatMap(([what, fact]) => (fact ? [] : `${what} could not be read.`)) };
  }
  const marked = rules.labels.filter((wanted) => labels.some((label) => sameName(label, wanted)));
  const named = (names: string[]): string => listSome(names.map((name) => oneLine(name, 100)).sort(), 5);
  const reasons = [
    marked.length > 0 && `It is labelled ${named(marked)} (route.labels).`,
    change.materialPaths.length > 0 && `It changes ${named(change.materialPaths)} (route.paths).`,
    change.files > rules.max_files &&
      `It changes ${plural(change.files, 'file')}, more than ${formatCount(rules.max_files)} (route.max_files).`,
    change.lines > rules.max_lines &&
      `It changes ${plural(change.lines, 'line')}, more than ${formatCount(rules.max_lines)} (route.max_lines).`,
  ].filter((reason) => reason !== false);
  if (reasons.length > 0) return { name: 'material', reasons };
  const size = `${plural(change.lines, 'line')} in ${plural(change.files, 'file')}`;
  return { name: 'routine', reasons: [`It changes ${size}, and nothing marks it for extra care.`] };
}
