// The `branches` and `paths` filters of GitHub Actions. They are no globs: `?` and `+` repeat what stands before them.

export interface Filter {
  only?: string[] | undefined;
  ignore?: string[] | undefined;
}

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '?', '+': '+' };

/** Throws for a pattern that is not valid. */
export function patternOf(pattern: string): RegExp {
  const source = pattern.replace(/^!/, '').replace(/\*\*\/|\*\*|\[[A-Za-z0-9_-]+\]|\\?./gs, (part) => {
    if (part.startsWith('[') && part.length > 1) return part;
    return WILDCARDS[part] ?? part.slice(-1).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  });
  return new RegExp(`^${source}$`, 's');
}

/** The last pattern that matches decides, and one with `!` says no. */
export function isListed(patterns: string[], name: string): boolean {
  return patterns.findLast((pattern) => patternOf(pattern).test(name))?.startsWith('!') === false;
}

export function passes({ only, ignore }: Filter, name: string): boolean {
  return (!only?.length || isListed(only, name)) && !(ignore && isListed(ignore, name));
}
