import { STATUS_MARKER } from '../../core/wording/markers.ts';
import { inOrder } from '../support/in-order.ts';
import { withPull } from '../world/pulls.ts';
import { asks, done, FIX, run, shop } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const ISSUE = '/repos/{owner}/{repo}/issues';
const POLICY = 'verify: [sh check.sh]\nmerge: auto\nrequired_checks: [test]\n';
const NOTE = 'echo note > notes.txt';

/** Names a request that writes. One that is not listed keeps its route, and fails the last test. */
function writeOf({ route, method, body }, issue) {
  const [pull] = issue.pulls;
  if (route === 'git push') return pull?.merged ? 'branch removal' : pull ? 'later push' : 'first push';
  if (route === 'POST /graphql' && body.query.startsWith('mutation'))
    return /^mutation (\w+)/.exec(body.query)[1].toLowerCase();
  if (body?.body?.startsWith('<!-- agent-control:answers')) return 'answer';
  if (method === 'GET' || route === 'POST /graphql' || route.startsWith('git ')) return undefined;
  const names = {
    [`POST ${ISSUE}/{issue_number}/comments`]: body?.body?.startsWith(STATUS_MARKER) ? 'status comment' : 'question',
    [`PATCH ${ISSUE}/comments/{comment_id}`]: 'status edit',
    [`POST ${ISSUE}/comments/{comment_id}/reactions`]: 'reaction',
    [`DELETE ${ISSUE}/comments/{comment_id}`]: 'removal of a double',
    [`POST ${ISSUE}/{issue_number}/labels`]: 'label',
    [`DELETE ${ISSUE}/{issue_number}/labels/{name}`]: 'label removal',
    'POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs': 're-run',
    'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge': 'merge',
    'POST /repos/{owner}/{repo}/pulls': 'pull request',
    'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': 'pull request edit',
  };
  return names[route] ?? route;
}

/** Asks, fixes once it is answered, and adds a note when told to. A kill may come at any point. */
function agent(call) {
  const heard = call.prompts.join('\n');
  if (!heard.includes('The sum.')) return asks('Which total?');
  if (heard.includes('Is it right?')) return done('It is right.');
  const command = heard.includes('Add a note.') ? NOTE : FIX;
  const hasRun = call.step > 0 && call.commands.at(-1) === command;
  return hasRun ? done(command === NOTE ? 'Added the note.' : 'Fixed the total.') : run(command);
}

describe.each(['before', 'after'])('kill -9 %s each kind of write to GitHub', (phase) => {
  const world = useWorld({
    repos: { [SHOP]: shop(POLICY) },
    config: { discovery: { every: '2s' }, recovery: { heartbeat_timeout: '3s' } },
  });
  const crashes = [];
  let issue: Awaited<ReturnType<typeof world.label>>;

  async function crashesAt(...kinds) {
    for (const kind of kinds) await world.eventually(() => expect(crashes).toContain(kind));
  }
  const writes = (kind) => world.github.writes().filter((write) => write.kind === kind && write.actor === world.login);

  beforeAll(async () => {
    issue = await world.openIssue('Fix the total', { agent });
    world.github.intercept(async (request) => {
      const kind = request.phase === phase && writeOf(request, issue);
      if (!kind || crashes.includes(kind)) return undefined;
      await world.control.kill();
      crashes.push(kind);
      world.control = await world.spawn();
      return 'drop';
    });
  });

  const step = inOrder();

  step('the status comment, the question and the label each appear once', async () => {
    await issue.label();

    await crashesAt('question', 'label', 'status comment');
    await issue.reaches('needs-you', 'The agent has a question.');
    expect(issue.comments.filter((body) => body.includes('Which total?'))).toHaveLength(1);
    expect(writes('comment.created')).toHaveLength(2);
    expect(issue.labels).toEqual(['agent', 'control:needs-you']);
  });

  step('the label goes, the status is edited, and one push makes one pull request', async () => {
    await issue.comment('The sum.');

    await crashesAt('label removal', 'status edit', 'first push', 'pull request');
    await issue.reaches('in-review', 'Sessions: 2 of');
    expect(issue.labels).toEqual(['agent']);
    expect(writes('push')).toHaveLength(1);
    expect(issue.pulls).toMatchObject([{ state: 'open', body: expect.stringContaining('Fixed the total.') }]);
  });

  step('a second commit is pushed once, and the same pull request describes it', async () => {
    await issue.comment('/control tell Add a note.');

    await crashesAt('reaction', 'later push', 'pull request edit');
    await issue.reaches('in-review', 'Sessions: 3 of');
    const head = issue.git('rev-parse', issue.branch);
    expect(writes('push').map(({ sha }) => sha)).toEqual([issue.git('rev-parse', `${head}^`), head]);
    expect(issue.pulls).toMatchObject([{ state: 'open', body: expect.stringContaining(head) }]);
    expect(issue.changedFiles()).toEqual(['notes.txt', 'total.sh']);
    expect(issue.statusComments[0]).toContain(head);
    expect(writes('reaction.created')).toMatchObject([{ name: 'eyes' }]);
    expect(writes('comment.created')).toHaveLength(2);
  });

  step('a failed job is run again once, and a review is answered once', async () => {
    await withPull(issue).check('test', 'failure');
    await crashesAt('re-run');
    await world.eventually(() => expect(writes('workflow.rerun')).toHaveLength(1));
    await issue.say('Is it right?');

    await crashesAt('answer');
    await issue.reaches('in-review', /waits for its checks[\s\S]*Sessions: 4 of/);
    expect(issue.answers()).toEqual([expect.stringContaining('answered. It is right.')]);
    expect(writes('workflow.rerun')).toHaveLength(1);
  });

  step('it enters and leaves the merge queue once, then is merged once and loses its branch', async () => {
    const removeQueue = world.github.addRuleset(SHOP, { mergeQueue: true });
    await issue.check('test', 'success');
    await crashesAt('enqueue');
    await issue.reaches('merging', 'is in the merge queue');
    await issue.say('/control stop');
    await crashesAt('dequeue');
    await issue.reaches('stopped');
    removeQueue();
    await issue.say('/control retry');

    await crashesAt('merge', 'branch removal');
    await issue.reaches('done', 'Delivery receipt');
    expect(['pull.enqueued', 'pull.dequeued', 'pull.merged'].map((kind) => writes(kind).length)).toEqual([1, 1, 1]);
    expect(world.github.branchSha(SHOP, issue.branch)).toBeUndefined();
  });

  step('of two status comments that overlapping attempts left, one stays', async () => {
    const doubled = await world.openIssue('Has two comments');
    for (const attempt of ['older', 'newer']) await doubled.comment(`${STATUS_MARKER}\n${attempt}`, world.login);

    await doubled.label('agent:nobody');

    await crashesAt('removal of a double');
    await doubled.reaches('needs-you', 'There is no agent named');
  });

  step('no other kind of write was made', () => {
    expect(new Set(crashes)).toEqual(
      new Set([
        ...['first push', 'label', 'label removal', 'later push', 'pull request', 'pull request edit', 'question'],
        ...['reaction', 'removal of a double', 'status comment', 'status edit'],
        ...['re-run', 'answer', 'enqueue', 'dequeue', 'merge', 'branch removal'],
      ]),
    );
  });
});
