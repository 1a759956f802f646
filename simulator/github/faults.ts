import type { Fault, FaultScope, Intercepted, Interceptor } from './http/interception.ts';
import type { Pipeline } from './http/pipeline.ts';
import { followBranches } from './model/pulls.ts';
import { findRepository } from './model/state.ts';
import type { Webhook } from './observations.ts';
import { namedRepository } from './views.ts';
import type { WebhookFault, WebhookHook, Webhooks } from './webhooks.ts';

/** Ends a fault. */
export type Heal = () => void;

export interface Faults {
  /** Runs before and after the handler of each authenticated request, which waits for it. It may return a fault. */
  intercept(hook: Interceptor, scope?: FaultScope): Heal;
  /** The write happens, and the connection is destroyed with no answer. */
  dropReplyOnce(route: string, scope?: FaultScope): Heal;
  /** The write happens, and the connection is destroyed halfway through the answer's body. */
  cutBodyOnce(route: string, scope?: FaultScope): Heal;
  /** Answers with this status. Nothing is written, unless `afterWrite` is set. */
  failOnce(route: string, status: number, options?: FaultScope & { afterWrite?: boolean; message?: string }): Heal;
  /** A secondary rate limit: refuses REST and GraphQL (or one route) for `retryAfter` seconds from the first refusal. */
  rateLimit(options: FaultScope & { retryAfter: number; status?: 403 | 429; route?: string }): Heal;
  /** Sets the primary quota, and starts everyone's count afresh. */
  setQuota(limit: number, windowSeconds?: number): void;
  /** The repository answers 500 over REST, GraphQL and git. */
  breakRepository(repo: string, scope?: FaultScope): Heal;
  /** Its requests, or those whose route matches, get no answer. Healing drops their connections. */
  hangRepository(repo: string, options?: FaultScope & { routes?: RegExp }): Heal;
  /** Installs a pre-receive hook that refuses every push, by anyone. */
  refusePushes(repo: string, reason: string): Promise<() => Promise<void>>;
  /** Pull requests keep showing their old head until the function returned is called. */
  lagPullHeads(): () => Promise<void>;
  /** `mergeable` stays null and the state unknown, as while GitHub computes them. */
  delayMergeability(repo: string): Heal;
  interceptWebhooks(hook: WebhookHook): Heal;
  loseWebhooks(which?: (webhook: Webhook) => boolean): Heal;
  doubleWebhooks(which?: (webhook: Webhook) => boolean): Heal;
  /** Keeps webhooks back. The function returned sends them, newest first. */
  holdWebhooks(): () => Promise<void>;
}

export function createFaults({ gh, interceptors, quota }: Pipeline, webhooks: Webhooks, routeNames: string[]): Faults {
  // A misspelt route would give a test whose fault never fires.
  function requireRoute(route: string): void {
    if (!routeNames.includes(route)) throw new Error(`The local GitHub has no route "${route}"`);
  }

  function once(route: string, phase: Intercepted['phase'], fault: Fault, scope?: FaultScope): Heal {
    requireRoute(route);
    const heal = interceptors.add((request) => {
      if (request.route !== route || request.phase !== phase) return undefined;
      heal();
      return fault;
    }, scope);
    return heal;
  }

  function interceptWebhooks(hook: WebhookHook): Heal {
    webhooks.hooks.add(hook);
    return () => void webhooks.hooks.delete(hook);
  }

  function faultWebhooks(fault: WebhookFault, which: (webhook: Webhook) => boolean = () => true): Heal {
    return interceptWebhooks((webhook) => (which(webhook) ? fault : undefined));
  }

  return {
    intercept: (hook, scope) => interceptors.add(hook, scope),
    dropReplyOnce: (route, scope) => once(route, 'after', 'drop', scope),
    cutBodyOnce: (route, scope) => once(route, 'after', 'cut', scope),
    failOnce: (route, status, { afterWrite, message, ...scope } = {}) =>
      once(route, afterWrite ? 'after' : 'before', { status, message }, scope),
    rateLimit({ retryAfter, status = 403, route, ...scope }) {
      if (route) requireRoute(route);
      let endsAt: number | undefined;
      return interceptors.add((request) => {
        const covered = route ? request.route === route : !request.route.startsWith('git ');
        if (request.phase !== 'before' || !covered) return undefined;
        const arrived = Date.now();
        endsAt ??= arrived + retryAfter * 1000;
        return arrived < endsAt ? { status, retryAfter: Math.ceil((endsAt - arrived) / 1000) } : undefined;
      }, scope);
    },
    setQuota: (limit, windowSeconds) => quota.set(limit, windowSeconds),
    breakRepository(name, scope) {
      const broken = namedRepository(gh, name);
      return interceptors.add(({ phase, repo }) => {
        return phase === 'before' && findRepository(gh, repo ?? '') === broken ? { status: 500 } : undefined;
      }, scope);
    },
    hangRepository(name, { routes = /./, ...scope } = {}) {
      const hanging = namedRepository(gh, name);
      const healed = Promise.withResolvers<Fault>();
      const remove = interceptors.add(({ phase, repo, route }) => {
        const isHit = phase === 'before' && findRepository(gh, repo ?? '') === hanging && routes.test(route);
        return isHit ? healed.promise : undefined;
      }, scope);
      return () => {
        remove();
        healed.resolve('drop');
      };
    },
    refusePushes: (repo, reason) => namedRepository(gh, repo).git.refusePushes(reason),
    lagPullHeads() {
      const lag = Symbol();
      gh.headLags.add(lag);
      return () =>
        gh.exclusively(async () => {
          gh.headLags.delete(lag);
          for (const repo of gh.repositories) await followBranches(gh, repo);
        });
    },
    delayMergeability(repo) {
      const delay = Symbol();
      const { mergeabilityDelays } = namedRepository(gh, repo);
      mergeabilityDelays.add(delay);
      return () => void mergeabilityDelays.delete(delay);
    },
    interceptWebhooks,
    loseWebhooks: (which) => faultWebhooks('lose', which),
    doubleWebhooks: (which) => faultWebhooks('double', which),
    holdWebhooks: () => webhooks.hold(),
  };
}
