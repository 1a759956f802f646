import { createServer } from 'node:http';
import { messageOf, SetupError } from '../../core/errors.ts';
import { listen } from '../loopback.ts';
import { createAdministration, createRepositorySettings } from './administration.ts';
import { createAutomation } from './automation.ts';
import { createFaults } from './faults.ts';
import { GIT_ROUTES } from './http/git-endpoint.ts';
import { LFS_ROUTES } from './http/lfs-endpoint.ts';
import { createListener, forOwnUser } from './http/listener.ts';
import { Interceptors } from './http/pipeline.ts';
import { Quota } from './http/quota.ts';
import { GitHub } from './model/state.ts';
import type { Write } from './model/types.ts';
import type { LoggedRequest, Observer } from './observations.ts';
import { Person } from './person.ts';
import { apiRoutes } from './routes/index.ts';
import { createViews, namedAccount } from './views.ts';
import { type Delivery, Webhooks, type WebhookTarget } from './webhooks.ts';

export type { Fault, Intercepted } from './http/pipeline.ts';
export type { Permission, Write } from './model/types.ts';
export type { LoggedRequest, Observation } from './observations.ts';
export type { Person } from './person.ts';
export type { PullView } from './views.ts';

export interface LocalGitHubOptions {
  /** Where the bare repositories go. The caller removes it. */
  dir: string;
  /** Any free port by default. */
  port?: number;
  /** Refuses the machine's other users, who could guess its tokens, and web pages. */
  ownUserOnly?: boolean;
  /** Receives every REST and GraphQL exchange, and every webhook, even with no receiver set. */
  observe?: Observer;
  /** Adds users and repositories while requests wait, so it must make none itself. If it fails, the server closes. */
  prepare?: (github: LocalGitHub) => Promise<void>;
}

type Parts = ReturnType<typeof createAdministration> &
  ReturnType<typeof createRepositorySettings> &
  ReturnType<typeof createAutomation> &
  ReturnType<typeof createViews> &
  ReturnType<typeof createFaults>;

export interface LocalGitHub extends Parts {
  url: string;
  /** The route names that a fault can be given. */
  routes: string[];
  as(login: string): Person;
  /** `undefined` stops webhooks. */
  setWebhook(target: WebhookTarget | undefined): void;
  /** Resolves once every webhook in flight has been answered or has failed. */
  webhooksSettled(): Promise<void>;
  /** Sends an earlier webhook again, under the same delivery id. */
  redeliver(delivery: Delivery): Promise<void>;
  deliveries(): Delivery[];
  requests(): LoggedRequest[];
  writes(): Write[];
  /** Returns a function that ends the subscription. */
  onWrite(listener: (write: Write) => void): () => void;
  close(): Promise<void>;
}

/** Starts a stateful stand-in for GitHub on loopback: REST, GraphQL, git, webhooks and pages. */
export async function startLocalGitHub(options: LocalGitHubOptions): Promise<LocalGitHub> {
  const { dir, port = 0, observe, prepare } = options;
  // Idle connections are left for the client to close: closing one as it is reused would cause a failure that no test injected.
  const server = createServer({ keepAliveTimeout: 0 });
  const { url, close } = await listen(server, port).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use. Choose another port.' : messageOf(error);
    throw new SetupError(`The local GitHub cannot listen on 127.0.0.1:${port}: ${cause}`);
  });
  const requests: LoggedRequest[] = [];
  const webhooks = new Webhooks(observe);
  const gh = new GitHub(url, (event, payload) => webhooks.send(event, payload));
  const pipeline = { gh, quota: new Quota(), interceptors: new Interceptors() };
  const routes = apiRoutes(pipeline.quota);
  const routeNames = [...routes.map((route) => route.name), ...GIT_ROUTES, ...LFS_ROUTES];
  const forAnyone = createListener({ ...pipeline, routes, requests, observe });
  const listener = options.ownUserOnly ? forOwnUser(forAnyone) : forAnyone;
  const ready = Promise.withResolvers<void>();
  server.on('request', (request, response) => ready.promise.then(() => listener(request, response)));

  const github: LocalGitHub = {
    ...createAdministration(gh, dir),
    ...createRepositorySettings(gh),
    ...createAutomation(gh),
    ...createViews(gh),
    ...createFaults(pipeline, webhooks, routeNames),
    url,
    routes: routeNames,
    as: (login) => new Person(url, namedAccount(gh, login).login),
    setWebhook(target) {
      webhooks.target = target;
    },
    webhooksSettled: () => webhooks.settled(),
    redeliver: (delivery) => webhooks.deliver(delivery),
    deliveries: () => [...webhooks.deliveries],
    requests: () => [...requests],
    writes: () => [...gh.writes],
    onWrite(listener) {
      gh.writeListeners.add(listener);
      return () => void gh.writeListeners.delete(listener);
    },
    async close() {
      await close();
      // Lets a push or a merge finish, so that the caller can remove `dir`.
      await gh.exclusively(() => webhooks.close());
    },
  };
  await prepare?.(github).catch(async (error: unknown) => {
    await github.close();
    throw error;
  });
  ready.resolve();
  return github;
}
