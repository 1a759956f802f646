import type { z } from 'zod';
import type { outcomeCheck, outcomeShow, route } from '../../operations/contract.ts';
import { fieldList, paint } from '../output.ts';

export function describeRoute(view: z.output<typeof route.output>): string[] {
  const heading = `${view.issue} is ${view.route}${view.provisional ? ', for now' : ''}.`;
  return [paint(heading, 'bold'), ...view.reasons.map((reason) => paint(`  ${reason}`))];
}

export function describePlanCheck({ problems, plan }: z.output<typeof outcomeCheck.output>): string[] {
  if (!plan) return problems.map((problem) => paint(problem, 'red'));
  return [
    plan.version === 1
      ? "A version 1 plan: it is kept as written, and not checked against version 2's rules."
      : 'The plan is valid.',
  ];
}

export function describeOutcome(view: z.output<typeof outcomeShow.output>): string[] {
  const { plan, challenge, prevention, recurrence, product } = view;
  const evidence = ({ state, detail }: typeof product): string => `${state}. ${detail}`;
  return [
    paint(view.issue, 'bold'),
    ...fieldList([
      ['Goal', view.goal],
      ['Constraints', view.constraints.join('; ')],
      ['Bet', view.bet],
      ['Challenge', challenge && `by ${challenge.by}; findings: ${challenge.findings ?? 'under way'}`],
      ['Plan', !plan ? 'none' : plan.text && `version 1, as written:\n${plan.text}`],
      ['Owner', plan?.owner],
      ['Window', plan?.window && `${plan.window} from the merge${view.windowEnds ? `, until ${view.windowEnds}` : ''}`],
      ['Success', plan?.success],
      ['Failure', plan?.failure],
      ['If unavailable', plan?.if_unavailable],
    ]),
    '',
    paint('Evidence', 'bold'),
    ...fieldList([
      ['Mechanical prevention', evidence(prevention)],
      ['Operational recurrence', evidence(recurrence)],
      ['Product outcome', evidence(product)],
      ["The plan's action", view.action],
      ['Provider', view.observing ? 'asked, with no answer yet' : view.handoff],
    ]),
    '',
    paint('Next Bet', 'bold'),
    paint(`  ${view.nextBet ?? 'None was suggested.'}`),
    ...view.deferred.map(({ improvement, revisitOn }) =>
      paint(`  Deferred: ${improvement} (revisit on: ${revisitOn})`),
    ),
  ];
}
