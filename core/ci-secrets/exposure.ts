// Which workflows of GitHub Actions a push would lead to, and whether they use a secret.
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
  /** Control is to merge the pull request, so nobody need read it before it is on the base. */
  isMergedByControl: boolean;
  /** The files that the push and the whole pull request change. Undefined when GitHub may count any. */
  pushedPaths: string[] | undefined;
  pullPaths: string[] | undefined;
  /** `merged` is the commit merged with the base. */
  workflows: Record<'commit' | 'merged' | 'base' | 'defaultBranch', Workflows>;
}

const DEFAULT_PULL_ACTIONS = ['opened', 'synchronize', 'reopened'];

interface Started {
  path: string;
  among: Workflows;
}

/** A sentence for each workflow through which the pushed code could reach a secret. */
export function findExposures(push: PlannedPush): string[] {
  function exposures(started: Started[], branch: string): string[] {
    return [...started, ...followers(push, started, branch)].flatMap(({ path, among }) => {
      const why = whyExposed(among, path, new Set());
      return why ? `${oneLine(path, 100)} ${why}` : [];
    });
  }
  const byPush = exposures(startedByPush(push), push.branch);
  const byMerge = push.isMergedByControl ? exposures(startedByMerge(push), push.base) : [];
  const later = byMerge.filter((sentence) => !byPush.includes(sentence));
  return [...new Set([...byPush, ...later.map((sentence) => `${sentence} when Control merges it`)])];
}

function touches({ paths }: Trigger, changed: string[] | undefined): boolean {
  return !changed?.length || changed.some((path) => passes(paths, path));
}

function onPush(branch: string, changed: string[] | undefined): (trigger: Trigger) => boolean {
  return (trigger) => {
    const isForTags = trigger.filtersTags && !trigger.branches.only && !trigger.branches.ignore;
    return !isForTags && passes(trigger.branches, branch) && touches(trigger, changed);
  };
}

function startedByPull({ workflows, base, pullPaths }: PlannedPush, actions: string[]): Started[] {
  const applies = (trigger: Trigger): boolean =>
    (trigger.types?.length ? trigger.types : DEFAULT_PULL_ACTIONS).some((type) => actions.includes(type)) &&
    passes(trigger.branches, base) &&
    touches(trigger, pullPaths);
  return [
    ...startedBy('pull_request', [workflows.merged], applies),
    // GitHub.com takes these from the default branch, and older servers from the base.
    ...startedBy('pull_request_target', [workflows.defaultBranch, workflows.base], applies),
  ];
}

function startedByPush(push: PlannedPush): Started[] {
  const { commit, merged, defaultBranch } = push.workflows;
  return [
    ...startedBy('push', [commit], onPush(push.branch, push.pushedPaths)),
    ...startedBy('create', [commit, defaultBranch], () => push.createsBranch),
    // Control rewrites the description for each head, and GitHub asks the code owners for their review.
    ...startedByPull(push, [push.opensPull ? 'opened' : 'synchronize', 'edited', 'review_requested']),
    // These run the pull request's code, and whoever can read it can review it, the outsider too.
    ...['pull_request_review', 'pull_request_review_comment'].flatMap((event) =>
      startedBy(event, [merged], () => true),
    ),
    // A service that deploys previews starts these on the pushed commit.
    ...['deployment', 'deployment_status'].flatMap((event) => startedBy(event, [commit], () => true)),
  ];
}

function startedByMerge(push: PlannedPush): Started[] {
  const { merged } = push.workflows;
  return [
    ...startedBy('merge_group', [merged], ({ branches }) => passes(branches, push.base)),
    ...startedByPull(push, ['enqueued', 'closed']),
    ...startedBy('push', [merged], onPush(push.base, push.pullPaths)),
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

/** Those that `workflow_run` starts after them, and so on. */
function followers({ workflows }: PlannedPush, first: Started[], branch: string): Started[] {
  const found: Started[] = [];
  for (let last = first; last.length > 0; found.push(...last)) {
    const names = last.flatMap(({ path, among }) => [path, among.get(path)?.name ?? path]);
    // Only the first run of a chain is on that branch.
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
  const wildcards = patterns.filter((pattern) => pattern.includes('*'));
  return patterns.includes(lower) || isListed(wildcards, lower);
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
