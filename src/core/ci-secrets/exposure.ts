// Which workflows of GitHub Actions a push would start, and whether they use a secret.
import { listSome, oneLine } from '../wording/text.ts';
import { ALL_SECRETS } from './expressions.ts';
import { type Filter, isListed, passes } from './filters.ts';

export interface Trigger {
  branches: Filter;
  paths: Filter;
  filtersTags: boolean;
  types?: string[] | undefined;
  workflows?: string[] | undefined;
}

export interface Workflow {
  name: string | undefined;
  on: Record<string, Trigger>;
  secrets: string[];
  /** Those of them that can only be what its caller passes. */
  passed: string[];
  /** The `uses` of its jobs. */
  calls: string[];
}

/** The files of one commit, by path. Undefined for one that cannot be read. */
export type Workflows = Map<string, Workflow | undefined>;

export interface PlannedPush {
  branch: string;
  base: string;
  createsBranch: boolean;
  opensPull: boolean;
  /** The files that the push and the whole pull request change. Undefined when GitHub may count any. */
  pushedPaths: string[] | undefined;
  pullPaths: string[] | undefined;
  /** `merged` is the commit merged with the base. */
  workflows: Record<'commit' | 'merged' | 'base' | 'defaultBranch', Workflows>;
}

interface Started {
  path: string;
  among: Workflows;
}

/** A sentence for each workflow through which the pushed code could reach a secret. */
export function findExposures(push: PlannedPush): string[] {
  const started = startedDirectly(push);
  const sentences = [...started, ...followers(push, started)].flatMap(({ path, among }) => {
    const why = whyExposed(among, path, new Set());
    return why ? `${oneLine(path, 100)} ${why}` : [];
  });
  return [...new Set(sentences)];
}

function startedDirectly(push: PlannedPush): Started[] {
  const { commit, merged, base, defaultBranch } = push.workflows;
  const touches = ({ paths }: Trigger, changed: string[] | undefined): boolean =>
    !changed?.length || changed.some((path) => passes(paths, path));
  function byPush(trigger: Trigger): boolean {
    const isForTags = trigger.filtersTags && !trigger.branches.only && !trigger.branches.ignore;
    return !isForTags && passes(trigger.branches, push.branch) && touches(trigger, push.pushedPaths);
  }
  // Control rewrites the description for each head, and GitHub asks the code owners for their review.
  const actions = [push.opensPull ? 'opened' : 'synchronize', 'edited', 'review_requested'];
  const byPull = (trigger: Trigger): boolean =>
    (!trigger.types?.length || trigger.types.some((type) => actions.includes(type))) &&
    passes(trigger.branches, push.base) &&
    touches(trigger, push.pullPaths);

  return [
    ...startedBy('push', [commit], byPush),
    ...startedBy('create', [commit, defaultBranch], () => push.createsBranch),
    ...startedBy('pull_request', [merged], byPull),
    // GitHub.com takes these from the default branch, and older servers from the base.
    ...startedBy('pull_request_target', [defaultBranch, base], byPull),
    // A service that deploys previews starts these on the pushed commit.
    ...['deployment', 'deployment_status'].flatMap((event) => startedBy(event, [commit], () => true)),
  ];
}

function startedBy(event: string, commits: Workflows[], applies: (trigger: Trigger) => boolean): Started[] {
  return commits.flatMap((among) =>
    [...among].flatMap(([path, workflow]) => {
      const trigger = workflow?.on[event];
      return !workflow || (trigger && applies(trigger)) ? { path, among } : [];
    }),
  );
}

/** Those that `workflow_run` starts after them, and after those in turn. */
function followers({ workflows, branch }: PlannedPush, first: Started[]): Started[] {
  const found: Started[] = [];
  for (let last = first; last.length > 0; found.push(...last)) {
    const names = last.flatMap(({ path, among }) => [path, among.get(path)?.name ?? path]);
    // Only the first run of a chain is on Control's branch.
    const isOnBranch = last === first;
    const follows = ({ workflows: wanted = ['**'], branches }: Trigger): boolean =>
      names.some((name) => isNamed(wanted, name)) && (!isOnBranch || passes(branches, branch));
    last = startedBy('workflow_run', [workflows.defaultBranch], follows).filter(
      ({ path }) => !found.some((known) => known.path === path),
    );
  }
  return found;
}

function isNamed(wanted: string[], name: string): boolean {
  const [patterns, lower] = [wanted.map((each) => each.toLowerCase()), name.toLowerCase()];
  // A name such as "C++" is no valid pattern, so only those with a wildcard are taken for one.
  return (
    patterns.includes(lower) ||
    isListed(
      patterns.filter((pattern) => pattern.includes('*')),
      lower,
    )
  );
}

function whyExposed(among: Workflows, path: string, callers: Set<string>): string | undefined {
  const workflow = among.get(path);
  if (!workflow) return 'cannot be read';
  const secrets = workflow.secrets.filter((name) => callers.size === 0 || !workflow.passed.includes(name));
  if (secrets.includes(ALL_SECRETS)) return 'can use every secret';
  if (secrets.length > 0) return `uses ${oneLine(listSome(secrets, 3), 200)}`;
  for (const call of workflow.calls) {
    const called = call.replace(/^\.\//, '');
    // One of another repository can name an environment of this one, and so get its secrets.
    const why = callers.has(called) ? undefined : whyExposed(among, called, new Set([...callers, path]));
    if (why) return `calls ${oneLine(called, 100)}, which ${why}`;
  }
  return undefined;
}
