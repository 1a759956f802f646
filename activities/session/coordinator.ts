import { ALWAYS_PROTECTED } from '../../adapters/git/inspect.ts';
import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { commandOf } from '../../config/policy.ts';
import { isMadeByOthers, isReadOnly } from '../../core/features.ts';
import { currentTitle } from '../../core/issue/description.ts';
import { keys } from '../../core/store-keys.ts';
import { changeTitle } from '../../core/wording/description.ts';
import { sessionPrompt } from '../../core/wording/prompt.ts';
import { featureBriefing, requirePlanByPolicy } from '../features.ts';
import type { Base } from '../origin.ts';
import { type Attempt, accessOf, type CommonFacts, type Prompt, type RoleRunner } from './attempt.ts';
import { collect } from './collect.ts';

/** The agent that the label started. */
export const coordinator: RoleRunner = {
  form: COORDINATOR_RESULT,
  hasOwnTree: false,
  trustsRepoSettings: true,
  access: ({ watch: { record } }) => (isMadeByOthers(record.work) || isReadOnly(record.work) ? 'read' : 'write'),
  mayHaveEdits: ({ watch }) => !isMadeByOthers(watch.record.work),
  beforeWorkspace: requirePlanByPolicy,
  brief,
  async conclude(attempt, base, state) {
    const { ports, watch, id } = attempt;
    const { result, seen } = state.finished;
    const end = await collect(attempt, base, state);
    if (result.intent)
      await ports.records.apply(watch.record, { type: 'intent-stated', attempt: id, intent: result.intent });
    const claims = { title: result.title, summary: result.summary, feedback: result.feedback };
    const event = 'type' in end ? end : ({ type: 'session-ended', end, claims } as const);
    return ports.records.endStep(watch.record, { ...event, attempt: id, seen });
  },
  giveUp({ ports, watch, id }, end) {
    const claims = { summary: '', feedback: [] };
    return ports.records.endStep(watch.record, { type: 'session-ended', attempt: id, end, seen: [], claims });
  },
};

async function brief(attempt: Attempt, common: CommonFacts, { policy, head }: Base): Promise<Prompt> {
  const { store } = attempt.ports;
  const { record } = attempt.watch;
  const { change, delivery, checkpoint, startingCommit } = record.work;
  const { verdict } = change;
  const log = verdict?.passed === false ? await store.read(keys.verifyLog(record, verdict.sha)) : undefined;
  const hasEdits = common.interrupted || (checkpoint?.edited ?? false) || startingCommit?.bundle !== undefined;
  const facts = {
    ...common,
    hasEdits: hasEdits && !isMadeByOthers(record.work),
    mayWrite: accessOf(attempt) === 'write',
    outsiders: record.work.withheld?.outsiders ?? 0,
    verify: policy.verify.map(commandOf),
    protectedPaths: [...ALWAYS_PROTECTED, ...policy.protected_paths],
    conventions: await attempt.mirror.readConventions(head),
    title: delivery.pull && !record.adopted ? changeTitle(currentTitle(record.work)) : undefined,
    pullAuthor: record.adopted?.author,
    verdict,
    verifyOutput: log ?? '',
    baseOutput: verdict?.onBase?.passed === false ? await store.read(keys.baseLog(record, verdict.sha)) : undefined,
    ...(await featureBriefing(attempt, policy)),
  };
  return (resumed) => sessionPrompt({ ...facts, resumed });
}
