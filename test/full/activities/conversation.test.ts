import { useActivities } from '../../activities/rig.ts';
import { opened, project, projects } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';

const world = useActivities({ repos: { ...projects(['talk']), 'acme/quiet': project('feedback: addressed\n') } });
const EDIT = run('date +%N >> work');
const inline = (...bodies) => ({ comments: bodies.map((body) => ({ path: 'work', line: 1, body })) });
const reactions = (issue, { id }) => world.github.reactions(issue.repo, id).map(({ content }) => content);
const threads = (issue) => world.github.threads(issue.repo, issue.pull);
const sessions = async (issue) => (await issue.reaches('in-review')) && (await issue.status()).sessions;

/** Gives the feedback of the last prompt these answers, in order. */
const answers =
  (...given) =>
  (call) => {
    const ids = [...call.prompts.at(-1).matchAll(/\(id: (\S+)\)/g)].map(([, id]) => id);
    return {
      result: {
        status: 'done',
        summary: 'Done.',
        feedback: given.map(([outcome, reason], index) => ({ id: ids[index], outcome, reason })),
      },
    };
  };

test('inline comments are answered in their threads, once, even when a reply is lost', async () => {
  const first = answers(
    ['answered', 'For **speed**, @maintainer:\n\n```sh\ndate\n```'],
    ['fixed', 'Renamed.'],
    ['noted', ''],
  );
  const issue = await opened(world, 'talk', turns([EDIT, done()], [EDIT, first], [done('Yes, I measured it.')]));
  await issue.review('COMMENT', inline('Why so?', 'Rename it', 'I ran this on staging'));
  await issue.advance('answer');
  const heal = world.github.intercept(({ phase, route }) => {
    if (phase !== 'after' || !route.endsWith('/replies')) return undefined;
    heal();
    return { status: 502 };
  });
  await issue.settles();

  const replies = () =>
    threads(issue).map(({ comments }) => comments.slice(1).map(({ body }) => body.replace(/^<!--.*\n/, '')));
  expect(replies()).toEqual([
    ['For **speed**, `@maintainer`:\n\n```sh\ndate\n```'],
    [`✅ Fixed in ${issue.head()}.\n\nRenamed.`],
    [],
  ]);
  expect(reactions(issue, threads(issue)[2].comments[0])).toEqual(['+1']);

  await world.github.as('colleague').reply(issue.repo, issue.pull, threads(issue)[0].comments[0].id, 'Is it quicker?');
  expect(await sessions(issue)).toBe(3);
  expect(replies()[0].slice(1)).toEqual(['Is it quicker?', 'Yes, I measured it.']);
  expect(issue.answers()).toEqual([]);
});

test('a remark gets a reaction, and neither a session nor a comment', async () => {
  const issue = await opened(world, 'talk');
  const said = [await issue.say('LGTM, thanks'), await issue.review('COMMENT', { body: 'Nice work!' })];
  expect(await sessions(issue)).toBe(1);
  expect([said.map((each) => reactions(issue, each)), issue.answers()]).toEqual([[['+1'], ['+1']], []]);
});

test('a command gets a reaction, also when pasted from an older comment, and a reply if it is not carried out', async () => {
  const issue = await opened(world, 'talk');
  const stop = await issue.say('/\u2060control stop');
  const advice = /`(\/control \w+)`/.exec(await issue.reaches('stopped'))[1];
  const retry = await issue.comment(advice);
  await issue.reaches('in-review');
  const [wrong, strangers] = [await issue.say('/control restart'), await issue.say('/control stop', 'stranger')];
  await issue.settles();
  await issue.settles();

  expect([stop, retry, wrong, strangers].map((each) => reactions(issue, each))).toEqual([
    ['eyes'],
    ['eyes'],
    ['confused'],
    [],
  ]);
  expect(issue.answers()).toEqual([
    expect.stringMatching(new RegExp(`#issuecomment-${wrong.id}\\) was not carried out.*There are: stop`)),
  ]);
});

test('a command on an Issue with no label is answered once', async () => {
  const issue = await world.openIssue('Later', { repo: 'acme/talk' });
  await issue.comment('/control retry');
  await issue.ends();
  await issue.ends();
  expect(issue.comments.slice(1)).toEqual([expect.stringContaining('To start it, add the label agent.')]);
});

test('with feedback: addressed, talk among people waits for the next session', async () => {
  const issue = await opened(world, 'quiet');
  await issue.say('Should we ship this on Friday?');
  await issue.review('COMMENT', { body: 'I think the name is odd.' });
  expect([await sessions(issue), issue.answers()]).toEqual([1, []]);

  await issue.say(`@${world.login} rename it`);
  expect(await sessions(issue)).toBe(2);
  expect(issue.calls.at(-1).prompts.at(-1)).toContain('the name is odd');
  await issue.review('COMMENT', inline('Shorter'));
  expect(await sessions(issue)).toBe(3);
});

test("a command on Control's pull request is refused only once its Issue no longer reads it", async () => {
  const issue = await opened(world, 'talk');
  // A poll or a webhook wakes the pull request's own number.
  const pull = world.adopt(issue.repo, issue.pull);
  const obeyed = await issue.say('/control allow docs');
  await pull.settles();
  await issue.settles();
  await issue.merge();
  await issue.reaches('done');
  const late = await issue.say('/control retry');
  await pull.settles();
  expect([obeyed, late].map((each) => reactions(issue, each))).toEqual([['eyes'], ['confused']]);
  expect(issue.answers()).toEqual([expect.stringContaining(`for Issue ${issue.number}`)]);
});
