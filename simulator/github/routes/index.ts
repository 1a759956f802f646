import type { Quota } from '../http/quota.ts';
import { type Route, scoped } from '../http/route.ts';
import { accountRoutes } from './accounts.ts';
import { branchRoutes, protectionRoute, rulesetRoute, rulesRoute } from './branches.ts';
import { actionRoutes, checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { commitRoutes, contentRoutes } from './commits.ts';
import { dependencyRoutes } from './dependencies.ts';
import { graphqlRoute } from './graphql.ts';
import { issueRoutes } from './issues.ts';
import { labelRoutes } from './labels.ts';
import { mergeRoute, pullRoutes } from './pulls.ts';
import { reactionRoutes } from './reactions.ts';
import { repositoryRoutes } from './repositories.ts';
import { reviewRoutes } from './reviews.ts';
import { statusRoutes } from './statuses.ts';

/** The whole API. Each list of routes is given with the App permissions that it needs. */
export function apiRoutes(quota: Quota): Route[] {
  return [
    ...accountRoutes(quota),
    ...repositoryRoutes,
    rulesRoute,
    rulesetRoute,
    graphqlRoute(),
    ...scoped(['issues', 'pull_requests'], [...issueRoutes, ...labelRoutes, ...commentRoutes, ...reactionRoutes]),
    ...scoped(['issues'], dependencyRoutes),
    ...scoped(['pull_requests'], [...pullRoutes, ...reviewRoutes]),
    ...scoped(['contents'], [...branchRoutes, ...commitRoutes, ...contentRoutes, mergeRoute]),
    ...scoped(['statuses'], statusRoutes),
    ...scoped(['checks'], checkRoutes),
    ...scoped(['actions'], actionRoutes),
    ...scoped(['administration'], [protectionRoute]),
  ];
}
