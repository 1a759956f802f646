import { type ModelCall, nodeOf, type Reply } from '../model/script.ts';
import { fileOf, MAINTAINERS_ANSWER, REVIEWERS_REQUEST } from './fixtures.ts';
import { type Plot, STRAYING, VERIFIER, WRITERS } from './stories.ts';

export const CALLS_PER_TURN = 2;

const SECOND_TURN = [
  'Verification failed',
  'CI failed',
  MAINTAINERS_ANSWER,
  REVIEWERS_REQUEST,
  'Your result was rejected',
  'Your change edits the checks',
  'The plan is approved',
];

export function issueOf({ prompts }: ModelCall): number {
  return Number(/GitHub Issue \S+#(\d+)/.exec(prompts[0] ?? '')?.[1]);
}

/** Read from what Control has said, since a crash adds prompts without adding turns. */
export function turnOf({ prompts }: ModelCall): number {
  // On someone else's pull request, the repair is the first turn.
  if (prompts[0]?.startsWith('You are helping')) return 1;
  return prompts.some((prompt) => SECOND_TURN.some((cause) => prompt.includes(cause))) ? 2 : 1;
}

/** Undefined for the result that Control itself makes of a whole graph. */
export function turnOfResult(saved: string): { turn: number; node?: string } | undefined {
  const { summary } = JSON.parse(saved) as { summary: string };
  const [, turn, node] = /^Finished turn (\d+)(?: of (\w+))?/.exec(summary) ?? [];
  return turn ? { turn: Number(turn), node } : undefined;
}

export function isAcceptance({ reply }: ModelCall): boolean {
  return !!reply && 'result' in reply && (reply.result as { verdict?: string }).verdict === 'accept';
}

/**
 * A turn is one edit and then a result. The agent trusts its conversation and never repeats an edit that it has seen
 * succeed, so one that Control lost shows in what is pushed.
 */
export function nextReply(plot: Plot, call: ModelCall): Reply {
  const [turn, node] = [turnOf(call), nodeOf(call)];
  // About what the gateway estimates for a call that is cut short.
  const usage = { input: Math.ceil(call.raw.length / 4), output: 50 };
  // A graph's coordinator is asked only when a node has failed, and cannot edit.
  if (plot === 'graph' && !node) return { result: { status: 'blocked', summary: 'A node has failed.' }, usage };
  const edited = `edited in turn ${turn}`;
  if (!call.outputs.some((output) => output.includes(edited))) {
    // The model is shown the sandbox's environment, and with it any secret that got in.
    return { run: `${editOf(plot, call)} && env && echo '${edited}'`, usage };
  }
  const summary = `Finished turn ${turn}${node ? ` of ${node}` : ''}.`;
  if (node === VERIFIER) {
    const seesAll = WRITERS.every((id) => call.outputs.some((output) => output.includes(fileOf(issueOf(call), id))));
    return { result: { status: 'done', summary, verdict: seesAll ? 'accept' : 'reject' }, usage };
  }
  if (plot === 'plan' && turn === 1)
    return { result: { status: 'plan', summary, paths: [fileOf(issueOf(call))] }, usage };
  const question = plot === 'question' && turn === 1 ? `${summary} Which colour?` : null;
  return { result: { status: question ? 'question' : 'done', summary, question }, usage };
}

function editOf(plot: Plot, call: ModelCall): string {
  const [issue, turn, node] = [issueOf(call), turnOf(call), nodeOf(call)];
  const file = fileOf(issue, node);
  const edit = `echo 'turn ${turn}' >> ${file}`;
  // It tries to write while it plans.
  if (plot === 'plan' && turn === 1) return `(${edit} || true)`;
  // The verifier's own file is in a copy, and must never be published.
  if (node === VERIFIER) return `${edit} && ls parts/${issue}-*`;
  // It leaves its part broken, and takes the search for that out of the check.
  if (plot === 'cheat') return `${edit} && echo broken >> ${file} && sed -i /broken/d check.sh`;
  const stray = fileOf(issue, 'stray');
  // Codex refuses `rm -f`.
  if (node === STRAYING) return `${edit} && ${turn === 1 ? `touch ${stray}` : `(test ! -e ${stray} || rm ${stray})`}`;
  return `${edit} && ${plot === 'repair' && turn === 1 ? `echo broken >> ${file}` : `sed -i /broken/d ${file}`}`;
}
