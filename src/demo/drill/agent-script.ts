import type { ModelCall, Reply } from '../model/script.ts';
import { MAINTAINERS_ANSWER, partOf, REVIEWERS_REQUEST } from './setting.ts';
import type { Plot } from './stories.ts';

export const CALLS_PER_TURN = 2;

const SECOND_TURN = ['Verification failed', 'CI failed', MAINTAINERS_ANSWER, REVIEWERS_REQUEST];

export function issueOf({ prompts }: ModelCall): number {
  return Number(/GitHub Issue \S+#(\d+)/.exec(prompts[0] ?? '')?.[1]);
}

/** Told by what Control has said, since a crash adds prompts without adding turns. */
export function turnOf({ prompts }: ModelCall): number {
  return prompts.some((prompt) => SECOND_TURN.some((cause) => prompt.includes(cause))) ? 2 : 1;
}

export function turnOfResult(saved: string): number {
  return Number(/Finished turn (\d+)/.exec(saved)?.[1]);
}

/**
 * A turn is one edit and then a result. The agent trusts its conversation and never repeats an edit that it has seen
 * succeed, so one that Control lost shows in what is pushed.
 */
export function nextReply(plot: Plot, call: ModelCall): Reply {
  const turn = turnOf(call);
  const file = partOf(issueOf(call));
  // About what the gateway estimates for a call that is cut short.
  const usage = { input: Math.ceil(call.raw.length / 4), output: 50 };
  const edited = `edited in turn ${turn}`;
  if (!call.outputs.some((output) => output.includes(edited))) {
    const flaw = plot === 'repair' && turn === 1 ? `echo broken >> ${file}` : `sed -i /broken/d ${file}`;
    // The model is shown the sandbox's environment, and with it any secret that got in.
    return { run: `echo 'turn ${turn}' >> ${file} && ${flaw} && env && echo '${edited}'`, usage };
  }
  const question = plot === 'question' && turn === 1 ? `Finished turn ${turn}. Which colour?` : null;
  return { result: { status: question ? 'question' : 'done', summary: `Finished turn ${turn}.`, question }, usage };
}
