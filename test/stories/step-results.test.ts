import { done, run, shop, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({ repos: { [SHOP]: shop('verify: [test -f answer]\n') }, config: { budget: { repairs: 0 } } });

test("a failed verification returns checks-failed with its command, which the workflow's history shows", async () => {
  const issue = await world.label('Write the answer', { agent: turns([run('echo 42 > elsewhere'), done()]) });
  await issue.reaches('needs-you');

  const handle = world.temporal.workflow.getHandle(`issue-${issue.repoId}-${issue.number}`);
  const results = (await handle.fetchHistory()).events
    .flatMap((event) => event.activityTaskCompletedEventAttributes?.result?.payloads ?? [])
    .map(({ data }) => JSON.parse(Buffer.from(data).toString() || 'null'));
  expect(results).toContainEqual({
    ended: 'checks-failed',
    summary: expect.stringMatching(/test -f answer.* failed with exit code 1/),
  });
});
