import { ALWAYS_PROTECTED } from '../../adapters/git/inspect.ts';
import type { Policy } from '../../config/policy.ts';
import { issueName } from '../../core/names.ts';
import type { Message } from '../../core/record/record.ts';
import { spendOf } from '../../core/record/spend.ts';
import { keys } from '../../core/store-keys.ts';
import type { PromptFacts, SpokenMessage } from '../../core/wording/prompt.ts';
import type { Attempt } from './attempt.ts';

export async function withText({ services, watch }: Attempt, message: Message): Promise<SpokenMessage> {
  const text = await services.store.read(keys.message(watch.record, message.id));
  if (text === undefined && message.kind === 'task') throw new Error("The store has lost the Issue's approved text.");
  return { ...message, text: text ?? '' };
}

/** All that the prompt says, but for whether the conversation could be resumed. */
export async function readBriefing(attempt: Attempt, policy: Policy): Promise<Omit<PromptFacts, 'resumed'>> {
  const { services, watch, session } = attempt;
  const { record } = watch;
  const { verdict, checkpoint, messages } = record.work;
  const interrupted = spendOf(record, session.number) !== undefined;
  const log = verdict?.passed === false ? await services.store.read(keys.verifyLog(record, verdict.sha)) : undefined;
  return {
    issue: issueName(record),
    session,
    interrupted,
    hasEdits: interrupted || (checkpoint?.edited ?? false),
    messages: await Promise.all(messages.map((message) => withText(attempt, message))),
    verify: policy.verify,
    protectedPaths: [...ALWAYS_PROTECTED, ...policy.protected_paths],
    instructions: policy.instructions,
    verdict,
    verifyOutput: log ?? '',
  };
}
