import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, SetupError } from '../../core/errors.ts';
import { type Administration, createAdministration } from './administration.ts';
import { type Automation, createAutomation } from './automation.ts';
import { createFaults, type Faults } from './faults.ts';
import { GIT_ROUTES } from './http/git-endpoint.ts';
import { Interceptors } from './http/interception.ts';
import { LFS_ROUTES } from './http/lfs-endpoint.ts';
import { createListener } from './http/listener.ts';
import { forOwnUser } from './http/own-user.ts';
import { Quota } from './http/quota.ts';
import { createState } from './model/state.ts';
import type { Write } from './model/types.ts';
import type { LoggedRequest, Observer } from './observations.ts';
import { Person } from './person.ts';
import { createPullViews, type PullViews } from './pull-views.ts';
import { createRepositorySettings, type RepositorySettings } from './repository-settings.ts';
import { apiRoutes } from './routes/index.ts';
import { createViews, namedAccount, type Views } from './views.ts';
import { type Delivery, Webhooks, type WebhookTarget } from './webhooks.ts';

export type { Fault, Intercepted } from './http/interception.ts';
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

export interface LocalGitHub extends Administration, RepositorySettings, Automation, Views, PullViews, Faults {
  url: string;
  /** Every name that a fault can be addressed to. */
  routes: string[];
  as(login: string): Person;
  /** `undefined` stops webhooks. */
  setWebhook(target: WebhookTarget | undefined): void;
  /** Resolves once every webhook on its way has been answered or has failed. */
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

async function listen(port: number): Promise<Server> {
  // Idle connections are left for the client to close: closing one as it is reused would be a fault nobody asked for.
  const server = createServer({ keepAliveTimeout: 0 }).listen(port, '127.0.0.1');
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use. Choose another port.' : messageOf(error);
    throw new SetupError(`The local GitHub cannot listen on 127.0.0.1:${port}: ${cause}`);
  });
  return server;
}

/** Starts a stateful stand-in for GitHub on loopback: REST, GraphQL, git, webhooks and pages. */
export async function startLocalGitHub(options: LocalGitHubOptions): Promise<LocalGitHub> {
  const { dir, port = 0, observe, prepare } = options;
  const server = await listen(port);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const requests: LoggedRequest[] = [];
  const writes: Write[] = [];
  const subscribers = new Set<(write: Write) => void>();
  const webhooks = new Webhooks(observe);
  const gh = createState(url, {
    sendWebhook: (event, payload) => webhooks.send(event, payload),
    onWrite(write) {
      writes.push(write);
      for (const subscriber of subscribers) subscriber(write);
    },
  });
  const quota = new Quota();
  const interceptors = new Interceptors();
  const routes = apiRoutes(quota);
  const routeNames = [...routes.map((route) => route.name), ...GIT_ROUTES, ...LFS_ROUTES];
  const forAnyone = createListener({ gh, quota, interceptors, routes, requests, writes, observe });
  const listener = options.ownUserOnly ? forOwnUser(forAnyone) : forAnyone;
  const ready = Promise.withResolvers<void>();
  server.on('request', (request, response) => ready.promise.then(() => listener(request, response)));

  const github: LocalGitHub = {
    ...createAdministration(gh, dir),
    ...createRepositorySettings(gh),
    ...createAutomation(gh),
    ...createViews(gh),
    ...createPullViews(gh),
    ...createFaults({ gh, interceptors, quota, webhooks, routeNames }),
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
    writes: () => [...writes],
    onWrite(listener) {
      subscribers.add(listener);
      return () => void subscribers.delete(listener);
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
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
