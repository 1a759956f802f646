import type { Quota } from '../http/quota.ts';
import { type Route, scoped } from '../http/route.ts';
import { accountRoutes } from './accounts.ts';
import { actionRoutes } from './actions.ts';
import { branchRoutes } from './branches.ts';
import { checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { commitRoutes } from './commits.ts';
import { contentRoutes } from './contents.ts';
import { dependencyRoutes } from './dependencies.ts';
import { graphqlRoute } from './graphql.ts';
import { issueRoutes } from './issues.ts';
import { labelRoutes } from './labels.ts';
import { mergeRoute, pullRoutes } from './pulls.ts';
import { repositoryRoutes } from './repositories.ts';
import { reviewRoutes } from './reviews.ts';
import { protectionRoute, rulesRoute } from './rules.ts';
import { statusRoutes } from './statuses.ts';

/** The whole API. A new area is one more file of routes, listed here under the App permissions it needs. */
export function apiRoutes(quota: Quota): Route[] {
  return [
    ...accountRoutes(quota),
    ...repositoryRoutes,
    rulesRoute,
    graphqlRoute(),
    ...scoped(['issues', 'pull_requests'], [...issueRoutes, ...labelRoutes, ...commentRoutes]),
    ...scoped(['issues'], dependencyRoutes),
    ...scoped(['pull_requests'], [...pullRoutes, ...reviewRoutes]),
    ...scoped(['contents'], [...branchRoutes, ...commitRoutes, ...contentRoutes, mergeRoute]),
    ...scoped(['statuses'], statusRoutes),
    ...scoped(['checks'], checkRoutes),
    ...scoped(['actions'], actionRoutes),
    ...scoped(['administration'], [protectionRoute]),
  ];
}
