import type { Fault, FaultScope, Intercepted, Interceptor, Pipeline } from './http/pipeline.ts';
import { followBranches } from './model/pulls.ts';
import { findRepository } from './model/state.ts';
import type { Webhook } from './observations.ts';
import { namedRepository } from './views.ts';
import type { WebhookFault, WebhookHook, Webhooks } from './webhooks.ts';

/** Ends a fault. */
export type Heal = () => void;

type FailureOptions = FaultScope & { afterWrite?: boolean; message?: string };
type RateLimitOptions = FaultScope & { retryAfter: number; status?: 403 | 429; route?: string };
type WebhookFilter = (webhook: Webhook) => boolean;

export function createFaults({ gh, interceptors, quota }: Pipeline, webhooks: Webhooks, routeNames: string[]) {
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

  function always(name: string, routes: RegExp, fault: Fault | Promise<Fault>, scope?: FaultScope): Heal {
    const target = namedRepository(gh, name);
    return interceptors.add(({ phase, repo = '', route }) => {
      return phase === 'before' && findRepository(gh, repo) === target && routes.test(route) ? fault : undefined;
    }, scope);
  }

  function interceptWebhooks(hook: WebhookHook): Heal {
    webhooks.hooks.add(hook);
    return () => void webhooks.hooks.delete(hook);
  }

  function faultWebhooks(fault: WebhookFault, which: WebhookFilter = () => true): Heal {
    return interceptWebhooks((webhook) => (which(webhook) ? fault : undefined));
  }

  return {
    /** Runs before and after the handler of each authenticated request, which waits for it. It may return a fault. */
    intercept: (hook: Interceptor, scope?: FaultScope): Heal => interceptors.add(hook, scope),
    /** The write happens, and the connection is destroyed with no answer. */
    dropReplyOnce: (route: string, scope?: FaultScope): Heal => once(route, 'after', 'drop', scope),
    /** The write happens, and the connection is destroyed halfway through the answer's body. */
    cutBodyOnce: (route: string, scope?: FaultScope): Heal => once(route, 'after', 'cut', scope),
    /** Answers with this status. Nothing is written, unless `afterWrite` is set. */
    failOnce: (route: string, status: number, { afterWrite, message, ...scope }: FailureOptions = {}): Heal =>
      once(route, afterWrite ? 'after' : 'before', { status, message }, scope),
    /** A secondary rate limit: refuses REST and GraphQL (or one route) for `retryAfter` seconds from the first refusal. */
    rateLimit({ retryAfter, status = 403, route, ...scope }: RateLimitOptions): Heal {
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
    /** Sets the primary quota, and starts everyone's count afresh. */
    setQuota: (limit: number, windowSeconds?: number): void => quota.set(limit, windowSeconds),
    /** The repository answers 500 over REST, GraphQL and git. */
    breakRepository: (repo: string, scope?: FaultScope): Heal => always(repo, /./, { status: 500 }, scope),
    /** Its requests, or those whose route matches, get no answer. Healing drops their connections. */
    hangRepository(name: string, { routes = /./, ...scope }: FaultScope & { routes?: RegExp } = {}): Heal {
      const healed = Promise.withResolvers<Fault>();
      const remove = always(name, routes, healed.promise, scope);
      return () => {
        remove();
        healed.resolve('drop');
      };
    },
    /** Installs a pre-receive hook that refuses every push, by anyone. */
    refusePushes: (repo: string, reason: string): Promise<() => Promise<void>> =>
      namedRepository(gh, repo).git.refusePushes(reason),
    /** Pull requests keep showing their old head until the function returned is called. */
    lagPullHeads(): () => Promise<void> {
      const lag = Symbol();
      gh.headLags.add(lag);
      return () =>
        gh.exclusively(async () => {
          gh.headLags.delete(lag);
          for (const repo of gh.repositories) await followBranches(gh, repo);
        });
    },
    /** `mergeable` stays null and the state unknown, as while GitHub computes them. */
    delayMergeability(repo: string): Heal {
      const delay = Symbol();
      const { mergeabilityDelays } = namedRepository(gh, repo);
      mergeabilityDelays.add(delay);
      return () => void mergeabilityDelays.delete(delay);
    },
    interceptWebhooks,
    loseWebhooks: (which?: WebhookFilter): Heal => faultWebhooks('lose', which),
    doubleWebhooks: (which?: WebhookFilter): Heal => faultWebhooks('double', which),
    /** Keeps webhooks back. The function returned sends them, newest first. */
    holdWebhooks: (): (() => Promise<void>) => webhooks.hold(),
  };
}
