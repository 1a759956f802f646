import { openRig } from '../agents/rig.ts';

const reviewed = (findings) => ({ status: 'done', summary: 'Read it all', findings });
const verdict = (overall_correctness) => ({
  result: { findings: [], overall_correctness, overall_explanation: 'It loses orders', overall_confidence_score: 1 },
});

test('only a clear verdict is a review without findings, whatever an earlier review in the same home said', async () => {
  let reply;
  const rig = await openRig('codex', () => reply);
  let conversation;
  const failure = (words) => ({ ended: 'failure', reason: expect.stringContaining(words) });
  for (const [answer, end] of [
    [{ result: reviewed([]) }, { ended: 'result', value: reviewed([]) }],
    [{ say: 'I cannot review this' }, failure('no verdict: I cannot review this')],
    [{ result: { findings: [{ title: 'No place' }] } }, failure('no verdict')],
    [verdict('patch is incorrect'), { value: { findings: [{ evidence: 'It loses orders' }] } }],
    [{ fail: { status: 400 } }, failure('Scripted failure 400')],
  ]) {
    reply = answer;
    const turn = rig.start({ review: { baseSha: 'a'.repeat(40) }, conversation });
    expect(await turn.end).toMatchObject(end);
    conversation = turn.conversation;
  }
});
