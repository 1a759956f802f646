import { inOrder } from '../../support/in-order.ts';
import type { WorldIssue } from '../../world/issue.ts';
import { Operator } from '../../world/operator.ts';
import { asks, done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const [DEPOT, ATTIC] = ['acme/depot', 'acme/attic'];

// No webhook is ever sent. Until the first restart, the only poll is the one at start-up.
const world = useWorld({ webhooks: false, start: false, repos: { [DEPOT]: shop(), [ATTIC]: shop(), [SHOP]: shop() } });

const controlsRequests = () => world.github.requests().filter(({ person }) => !person);

/** The requests that Control makes from now until it has polled the shop so many times. */
async function requestsOver(polls) {
  const start = controlsRequests().length;
  return world.eventually(() => {
    const requests = controlsRequests().slice(start);
    const listings = requests.filter(({ repo, route }) => repo === SHOP && route === 'GET /repos/{owner}/{repo}/pulls');
    expect(listings.length).toBeGreaterThan(polls);
    return requests;
  });
}

async function queued(title) {
  const issue = await world.label(title);
  await issue.reaches('queued', 'paused');
  return issue;
}

const waiting = async () => (await world.queue()).next.map(({ issue }) => issue);

let first: WorldIssue;

const step = inOrder();

step('the poll at start-up finds a label that was added while Control was down', async () => {
  first = await world.label('Fix the total', { agent: turns([asks('Add or subtract?')], [run(FIX), done()]) });
  await world.start();
  await first.reaches('needs-you');
});

step('a shorter discovery.every applies on restart, and a poll finds the reply', async () => {
  await world.restart({ discovery: { every: '1s' } });
  await requestsOver(2);
  await first.comment('Add them.');
  await first.reaches('in-review');
  expect(first.calls.at(-1).prompts.at(-1)).toContain('Add them.');
});

describe('with the queue paused', () => {
  step.beforeAll();
  beforeAll(() => world.scheduler.signal('pause'));

  test('polls of unchanged repositories cost no quota, and a queued Issue makes no request', async () => {
    const [waiter, blocked, blocker] = [await queued('Wait'), await world.openIssue('B'), await world.openIssue('A')];
    await world.github.as('maintainer').addBlocker(SHOP, blocked.number, blocker.number);
    await blocked.label('agent:pi');
    await blocked.reaches('blocked');

    // Control's own comments change the listing, so the polls that follow them still pay.
    await world.eventually(async () => {
      const requests = await requestsOver(3);
      expect(requests.filter(({ counted }) => counted)).toEqual([]);
      expect(requests.filter(({ path }) => path.includes(`/issues/${waiter.number}`))).toEqual([]);
    });
    await Promise.all([waiter.close(), blocked.close()]);
  });

  test('a merge is found', async () => {
    await first.merge();
    await first.reaches('done');
    expect(first.pulls).toHaveLength(1);
  });

  test('an Issue that is unlabelled, closed, transferred or deleted ends, and leaves the queue', async () => {
    const issues = await Promise.all(['Unlabel', 'Close', 'Transfer', 'Delete'].map((title) => queued(title)));
    const [unlabelled, closed, transferred, deleted] = issues;
    await unlabelled.unlabel();
    await closed.close();
    const { number } = await world.github.transferIssue(SHOP, transferred.number, ATTIC);
    await world.github.as('maintainer').close(ATTIC, number);
    await world.github.deleteIssue(SHOP, deleted.number);

    expect(await Promise.all(issues.map((issue) => issue.ends()))).toMatchObject([
      { phase: 'stopped', reason: 'The label was removed.' },
      { phase: 'stopped', reason: 'The Issue was closed.' },
      { phase: 'stopped', reason: `The Issue was transferred to ${ATTIC}.` },
      { phase: 'stopped', reason: 'The Issue was deleted, or moved out of reach.' },
    ]);
    await world.eventually(async () => expect(await waiting()).toEqual([]));
    expect(await new Operator(world).post('run', { issue: `${SHOP}#${transferred.number}` })).toMatchObject({
      status: 404,
      body: { error: expect.stringContaining('was transferred') },
    });
  });

  test('a queued Issue ends when its repository is archived', async () => {
    const issue = await queued('Archive');
    const unarchive = world.github.archive(SHOP);
    expect(await issue.ends()).toMatchObject({ phase: 'stopped', reason: `${SHOP} is archived.` });
    unarchive();
    await world.eventually(async () => expect(await waiting()).toEqual([]));
  });

  test('a repository that fails and one that hangs hold up no other, and are caught up with afterwards', async () => {
    const [hung, released] = [Promise.withResolvers(), Promise.withResolvers()];
    const mend = world.github.breakRepository(DEPOT);
    let held = 0;
    const unhang = world.github.intercept(({ repo }) => {
      if (repo !== ATTIC) return undefined;
      held += 1;
      hung.resolve();
      return released.promise;
    });
    await hung.promise;
    const hungAt = Date.now();
    const delayed = [
      await world.label('In the depot', { repo: DEPOT }),
      await world.label('Up there', { repo: ATTIC }),
    ];

    await queued('In the shop');
    await requestsOver(2);
    expect(delayed.flatMap((issue) => issue.comments)).toEqual([]);
    // One poll's four listings at most, and as many again after each timeout: later polls do not pile up.
    expect(held).toBeLessThanOrEqual(4 * Math.ceil((Date.now() - hungAt + 1000) / 15_000));
    expect(world.log.join('\n')).toContain(`GitHub answered 500 to GET /repos/${DEPOT}`);

    mend();
    unhang();
    released.resolve();
    for (const issue of delayed) await issue.reaches('queued');
  });
});
