import { STATUS_MARKER } from '../../src/core/wording/markers.ts';
import { asks, done, FIX, run } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const ISSUE = '/repos/{owner}/{repo}/issues';
const NOTE = 'echo note > notes.txt';

/** Names a request that writes. One that is not listed keeps its route, and fails the last test. */
function writeOf({ route, method, body }, issue) {
  if (route === 'git push') return issue.pulls.length === 0 ? 'first push' : 'later push';
  if (method === 'GET' || route === 'POST /graphql' || route.startsWith('git ')) return undefined;
  const names = {
    [`POST ${ISSUE}/{issue_number}/comments`]: body?.body?.startsWith(STATUS_MARKER) ? 'status comment' : 'question',
    [`PATCH ${ISSUE}/comments/{comment_id}`]: 'status edit',
    [`DELETE ${ISSUE}/comments/{comment_id}`]: 'removal of a double',
    [`POST ${ISSUE}/{issue_number}/labels`]: 'label',
    [`DELETE ${ISSUE}/{issue_number}/labels/{name}`]: 'label removal',
    'POST /repos/{owner}/{repo}/pulls': 'pull request',
    'PATCH /repos/{owner}/{repo}/pulls/{pull_number}': 'pull request edit',
  };
  return names[route] ?? route;
}

/** Asks, fixes once it is answered, and adds a note when told to. A kill may come at any point. */
function agent(call) {
  const heard = call.prompts.join('\n');
  if (!heard.includes('The sum.')) return asks('Which total?');
  const command = heard.includes('Add a note.') ? NOTE : FIX;
  const hasRun = call.step > 0 && call.commands.at(-1) === command;
  return hasRun ? done(command === NOTE ? 'Added the note.' : 'Fixed the total.') : run(command);
}

describe.each(['before', 'after'])('kill -9 %s each kind of write to GitHub', (phase) => {
  const world = useWorld({ config: { recovery: { heartbeat_timeout: '3s' } } });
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

  test('the status comment, the question and the label each appear once', async () => {
    await issue.label();

    await crashesAt('question', 'label', 'status comment');
    await issue.reaches('needs-you', 'The agent has a question.');
    expect(issue.comments.filter((body) => body.includes('Which total?'))).toHaveLength(1);
    expect(writes('comment.created')).toHaveLength(2);
    expect(issue.labels).toEqual(['agent', 'control:needs-you']);
  });

  test('the label goes, the status is edited, and one push makes one pull request', async () => {
    await issue.comment('The sum.');

    await crashesAt('label removal', 'status edit', 'first push', 'pull request');
    await issue.reaches('in-review', 'Sessions: 2 of');
    expect(issue.labels).toEqual(['agent']);
    expect(writes('push')).toHaveLength(1);
    expect(issue.pulls).toMatchObject([{ state: 'open', body: expect.stringContaining('Fixed the total.') }]);
  });

  test('a second commit is pushed once, and the same pull request describes it', async () => {
    await issue.comment('/control tell Add a note.');

    await crashesAt('later push', 'pull request edit');
    await issue.reaches('in-review', 'Sessions: 3 of');
    const head = issue.git('rev-parse', issue.branch);
    expect(writes('push').map(({ sha }) => sha)).toEqual([issue.git('rev-parse', `${head}^`), head]);
    expect(issue.pulls).toMatchObject([{ state: 'open', body: expect.stringContaining('Added the note.') }]);
    expect(issue.changedFiles()).toEqual(['notes.txt', 'total.sh']);
    expect(issue.statusComments[0]).toContain(head);
    expect(writes('comment.created')).toHaveLength(2);
  });

  test('of two status comments that overlapping attempts left, one stays', async () => {
    const doubled = await world.openIssue('Has two comments');
    for (const attempt of ['older', 'newer']) await doubled.comment(`${STATUS_MARKER}\n${attempt}`, world.login);

    await doubled.label('agent:nobody');

    await crashesAt('removal of a double');
    await doubled.reaches('needs-you', 'There is no agent named');
  });

  test('no other kind of write was made', () => {
    expect(crashes.toSorted()).toEqual([
      ...['first push', 'label', 'label removal', 'later push', 'pull request', 'pull request edit', 'question'],
      ...['removal of a double', 'status comment', 'status edit'],
    ]);
  });
});
