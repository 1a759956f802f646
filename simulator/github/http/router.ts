import { mapValues } from 'es-toolkit';
import { HttpError } from '../model/errors.ts';
import type { Route } from './route.ts';

export interface Match {
  route: Route;
  params: Record<string, string>;
}

function patternOf(template: string): RegExp {
  // Octokit leaves out the slash before an empty path.
  const source = template.replace('/{path}', '(?:/|$){path}').replace(/\{(\w+)\}/g, (_, name: string) => {
    if (/_(id|number)$/.test(name)) return `(?<${name}>\\d+)`;
    if (name === 'path') return '(?<path>.*)';
    return `(?<${name}>${['ref', 'branch', 'basehead'].includes(name) ? '.+' : '[^/]+'})`;
  });
  return new RegExp(`^${source}$`);
}

function decode(segment: string): string {
  try {
    const text = decodeURIComponent(segment);
    if (!text.includes('\0')) return text;
  } catch {}
  throw new HttpError(400, `Malformed path segment: ${segment}`);
}

export function createRouter(routes: Route[]): (method: string, path: string) => Match | undefined {
  // Longest first, since a ref may hold slashes: `commits/{ref}` would swallow `commits/{ref}/status`.
  const table = routes
    .toSorted((a, b) => b.name.length - a.name.length)
    .map((route) => ({ route, pattern: patternOf(route.name) }));
  return (method, path) => {
    for (const { route, pattern } of table) {
      const match = pattern.exec(`${method} ${path}`);
      if (match) return { route, params: mapValues({ ...match.groups }, decode) };
    }
    return undefined;
  };
}
