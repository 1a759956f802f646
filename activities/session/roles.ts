import type { Role } from '../../core/issue/role.ts';
import { challenger } from '../contract/challenger.ts';
import { graphNode } from '../graph/node.ts';
import { planChallenger } from '../plan/challenger.ts';
import type { RoleRunner } from './attempt.ts';
import { coordinator } from './coordinator.ts';

/** How the sessions of each role run. The fan-in needs no agent, and is an activity of its own. */
export const ROLES: Record<Exclude<Role['kind'], 'fan-in'>, RoleRunner> = {
  coordinator,
  challenger,
  'plan-challenger': planChallenger,
  node: graphNode,
};
