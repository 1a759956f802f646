import { join } from 'node:path';
import { z } from 'zod';
import type { Finding } from '../../../core/providers/inventory.ts';
import { clip } from '../../../core/wording/text.ts';
import { parseObject } from '../../gateway/json.ts';
import { runCommand } from '../../sandbox/run-command.ts';
import type { Turn, TurnEnd, TurnRequest } from '../agent.ts';
import { conversationsOf, READING_COMMAND } from '../launch.ts';
import type { Driver } from '../protocol.ts';
import { startTurn } from '../turn.ts';

const LAST_REVIEW = `find "$1" -name "rollout-*-$2.jsonl" -exec grep -hF '"type":"ExitedReviewMode"' {} + | tail -n 1`;

const reviewOutput = z.object({
  findings: z.array(
    z.object({
      title: z.string(),
      body: z.string(),
      code_location: z.object({ absolute_file_path: z.string(), line_range: z.object({ start: z.int() }) }),
    }),
  ),
  overall_correctness: z.string().trim().toLowerCase(),
  overall_explanation: z.string(),
});
const savedItem = z.object({ payload: z.object({ item: z.object({ review_output: reviewOutput }) }) });

/**
 * Codex's own review of the commits after `review.baseSha`. Over the wire its end is only prose, in which a reply that Codex
 * could not parse looks like a review without findings. So the verdict is read from the conversation that it saved.
 */
export function startReview(driver: Driver, request: TurnRequest): Turn {
  const end = finishReview(driver, request);
  // Codex takes no message during a review.
  return { end, steer: () => Promise.allSettled([end]).then(() => false) };
}

async function finishReview(driver: Driver, request: TurnRequest): Promise<TurnEnd> {
  const { conversation, review } = request;
  // Codex may have finished just before a crash.
  const saved = review?.wasInterrupted && conversation ? await savedReview(request, conversation) : undefined;
  const end = saved?.ended === 'result' ? saved : await runReview(driver, request);
  if (end.ended === 'result') await request.onResult?.(end.value);
  return end;
}

async function runReview(driver: Driver, request: TurnRequest): Promise<TurnEnd> {
  let thread = '';
  const end = await startTurn(driver, {
    ...request,
    // A review runs in a sub-agent that starts empty, so there is nothing to resume.
    conversation: undefined,
    onConversation(id) {
      thread = id;
      return request.onConversation(id);
    },
    onResult: undefined,
    prompt: () =>
      `${request.prompt(false)}\n\nThe change to review is \`git diff ${request.review?.baseSha} HEAD\`. Answer in the JSON format of your review guidelines, and in no other.`,
  }).end;
  return end.ended === 'result' ? savedReview(request, thread) : end;
}

async function savedReview({ sandbox }: TurnRequest, thread: string): Promise<TurnEnd> {
  // Inside the sandbox, because the agent can plant links in its home.
  const sessions = join(sandbox.home, conversationsOf('codex'));
  const saved = await runCommand(sandbox, ['/bin/sh', '-c', LAST_REVIEW, 'sh', sessions, thread], READING_COMMAND);
  return endOfReview(saved.output, sandbox.workspace);
}

function endOfReview(line: string, workspace: string): TurnEnd {
  const review = savedItem.safeParse(parseObject(line)).data?.payload.item.review_output;
  if (!review) return { ended: 'failure', reason: 'Codex failed: it saved no review that can be read' };
  const { overall_correctness: verdict, overall_explanation: summary } = review;
  const findings = review.findings.map(({ title, body, code_location: place }): Finding => {
    const file = place.absolute_file_path;
    const path = file.startsWith(`${workspace}/`) ? file.slice(workspace.length + 1) : file;
    return { title, evidence: body, path: path || undefined, line: place.line_range.start || undefined };
  });
  if (findings.length === 0 && verdict === 'patch is incorrect') {
    findings.push({ title: 'The change is judged incorrect', evidence: summary });
  }
  if (findings.length === 0 && verdict !== 'patch is correct') {
    return { ended: 'failure', reason: `Codex failed: its review has no verdict: ${clip(summary, 300)}` };
  }
  return { ended: 'result', value: { status: 'done', summary, findings } };
}
