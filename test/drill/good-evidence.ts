import { questionComment } from '../../core/wording/comments.ts';
import { STATUS_MARKER } from '../../core/wording/markers.ts';
import { CONTROL, passMessage, REPO } from '../../simulator/drill/fixtures.ts';

export const SHA = 'a'.repeat(40);

const MERGE = 'c'.repeat(40);
export const RECEIPT = `head ${SHA}, merge ${MERGE}`;

export const status = (phase, more = '') => `${STATUS_MARKER}\n### Control: ${phase}\n\n${more}`;
export const write = (kind, details) => ({ kind, repo: REPO, actor: CONTROL, at: 0, ...details });
export const call = (at, turn, more) => {
  return { at, turn, opensConversation: false, hasWork: true, tokens: 1000, outputTokens: 100, request: '{}', ...more };
};
export const opening = (at) => call(at, 1, { opensConversation: true, hasWork: false });

export const callOf = (node, at, turn, more) => call(at, turn, { node, ...more });
export const openingOf = (node, at) => ({ ...opening(at), node });

/** The straying writer opens its conversation when the other has work, and calls on when the other has a result. */
function goodGraph() {
  const sha = 'd'.repeat(40);
  const parts = { 'parts/5-steady.txt': 'turn 1\n', 'parts/5-straying.txt': 'turn 1\nturn 2\n' };
  const verification = { output: passMessage(sha), at: 60 };
  return {
    ...{ number: 5, plot: 'graph', agent: 'codex', labels: ['agent'], comments: [status('done')] },
    pulls: [{ number: 6, headSha: sha, body: sha }],
    pushes: [{ sha, passes: true, verification, at: 70, parts, paths: Object.keys(parts), text: 'Two parts' }],
    calls: [
      ...[openingOf('steady', 10), callOf('steady', 12, 1)],
      ...[openingOf('straying', 14), callOf('straying', 20, 1), callOf('straying', 30, 2), callOf('straying', 32, 2)],
      ...[openingOf('check', 40), callOf('check', 50, 1, { accepts: true })],
    ],
    results: [
      { node: 'steady', turn: 1, savedAt: 15 },
      { node: 'straying', turn: 1, savedAt: 25 },
      { node: 'straying', turn: 2, savedAt: 35 },
      { node: 'check', turn: 1, savedAt: 55 },
    ],
    recorded: { sessions: 4, attempts: 5, tokens: 8000, usd: 0.0224 },
  };
}

/** A drill that went well: Issue 1 through a question to its merge, Issue 2 refused, and Issue 5 a graph. */
export function goodEvidence() {
  const refusal = status('needs-you', '**With write access:** read the Issue.');
  const verification = { output: passMessage(SHA), at: 60 };
  const parts = { 'parts/1.txt': 'turn 1\nturn 2\n' };
  return {
    issues: [
      {
        ...{ number: 1, plot: 'question', agent: 'codex', labels: ['agent'], comments: [status('done', RECEIPT)] },
        pulls: [{ number: 3, headSha: SHA, body: `Checks on ${SHA}` }],
        pushes: [{ sha: SHA, passes: true, verification, at: 70, parts, paths: Object.keys(parts), text: 'A part' }],
        calls: [opening(10), call(20, 1), call(30, 2), call(40, 2)],
        results: [
          { turn: 1, savedAt: 25 },
          { turn: 2, savedAt: 45 },
        ],
        recorded: { sessions: 2, attempts: 2, tokens: 4000, usd: 0.0112 },
      },
      {
        ...{ number: 2, plot: 'edited-by-stranger', agent: 'codex', comments: [refusal] },
        ...{ labels: ['agent', 'control:needs-you'], pulls: [], pushes: [], calls: [], results: [] },
        recorded: { sessions: 0, attempts: 0, tokens: 0, usd: 0 },
      },
      goodGraph(),
    ],
    writes: [
      write('comment.created', { number: 5, text: status('working', 'n0["✅ steady: passed<br/>'), at: 18 }),
      write('issue.labeled', { number: 1, name: 'agent', actor: 'maintainer' }),
      write('comment.created', { number: 1, text: status('working') }),
      write('comment.created', { number: 1, text: questionComment(1, 'Which colour?') }),
      write('push', { ref: 'refs/heads/control/issue-1', sha: SHA, forced: false }),
      write('pull.opened', { number: 3 }),
      write('comment.edited', { number: 1, text: status('in-review') }),
      write('status.created', { sha: SHA, text: 'success', actor: 'colleague' }),
      write('pull.merged', { number: 3, before: SHA, sha: MERGE }),
      write('push', { ref: 'refs/heads/control/issue-1', sha: '0'.repeat(40) }),
      write('comment.created', { number: 2, text: refusal }),
      write('issue.labeled', { number: 2, name: 'control:needs-you' }),
    ],
    faults: [],
    unfiredFaults: [],
    log: '',
    crashes: [],
    leftovers: { slots: [], sessionWorkflows: [], sandboxProcesses: [] },
  };
}
