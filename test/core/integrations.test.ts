import { newRecord, newWork } from '../../core/issue/record.ts';
import { noticesOf } from '../../core/notify/events.ts';
import { dueIssueEvents } from '../../core/notify/issue-events.ts';
import { duePauseEvents, pausesInForce } from '../../core/notify/pause-events.ts';
import { enterEvent, finishEvents, isFinished, newThread, REMEMBERED_EVENTS } from '../../core/source-thread.ts';
import { slackMessage } from '../../core/wording/slack.ts';
import { MAX_SOURCE_BODY, sourceComment, sourceIssue } from '../../core/wording/source.ts';

/** An approved Issue, and `report(phase)`, which returns the ids that are due, less the Issue's own part. */
function approved() {
  const record = newRecord({ repoId: 7, repo: 'acme/shop', number: 1 });
  record.approvals.push({ eventId: 50, by: 'maintainer', trusted: true, digest: 'text' });
  Object.assign(record, {
    run: { state: 'active', approval: 50, agent: 'codex' },
    work: newWork(1, 1),
    lastSession: 1,
  });
  let told;
  const report = (phase) => {
    const { events, progress } = dueIssueEvents(record, { phase, reason: 'Because.' }, told);
    told = progress;
    return events.map(({ id }) => id.replace('issue-7-1-', ''));
  };
  return { record, report };
}

describe("an Issue's events", () => {
  test('none is lost when the phases between two reports are skipped, and none comes twice', () => {
    const { record, report } = approved();
    record.approvals.push({ eventId: 55, trusted: false, refused: 'No.' }, { eventId: 60, digest: 'text' });
    Object.assign(record, { earlierPulls: [2, 3], receipts: [{ pullRequest: 3 }] });
    record.work.delivery = { state: 'open', pull: { number: 4 } };
    expect(report('in-review')).toEqual([
      ...['started-50', 'started-60', 'pull-request-opened-2'],
      ...['pull-request-opened-3', 'merged-3', 'pull-request-opened-4'],
    ]);
    expect(report('in-review')).toEqual([]);
    record.work.delivery.state = 'merged';
    Object.assign(record.run, { state: 'finished', cause: 'merged' });
    expect([report('merging'), report('done')]).toEqual([['merged-4'], []]);
  });

  test('a second question is a new event, even with no report between the two', () => {
    const { record, report } = approved();
    record.work.blocker = { kind: 'question' };
    expect([report('needs-you'), report('needs-you')]).toEqual([['started-50', 'needs-you-50-1'], []]);
    record.lastSession += 1;
    expect(report('needs-you')).toEqual(['needs-you-50-2']);
  });

  test('a status that the record has overtaken announces nothing', () => {
    const { record, report } = approved();
    record.work.blocker = { kind: 'question' };
    report('needs-you');
    delete record.work.blocker;
    record.lastSession += 1;
    expect([report('needs-you'), report('stopped')]).toEqual([[], []]);
  });

  test('a need that only the status knows is told each time that it begins', () => {
    const { report } = approved();
    report('queued');
    const phases = ['needs-you', 'needs-you', 'in-review', 'needs-you'];
    expect(phases.map(report)).toEqual([['needs-you-50-1'], [], [], ['needs-you-50-2']]);
  });

  test('a stop after a retry is new, and closing a stopped Issue is not', () => {
    const { record, report } = approved();
    report('working');
    Object.assign(record.run, { state: 'stopped', cause: 'command' });
    expect(report('stopped')).toEqual(['stopped-50-1']);
    Object.assign(record.run, { state: 'stopped', cause: 'closed' });
    expect(report('stopped')).toEqual([]);
    record.work.delivery.head = { since: 1000 };
    expect(report('stopped')).toEqual(['stopped-50-2']);
  });

  test('a refused approval needs a person, and never started', () => {
    const { record, report } = approved();
    record.approvals = [{ eventId: 50, trusted: true, refused: 'Edited.' }];
    Object.assign(record.run, { state: 'finished', cause: 'refused' });
    expect([report('needs-you'), report('stopped')]).toEqual([['needs-you-50-1'], []]);
  });
});

test('each pause is told when it begins, and again after it had ended', () => {
  let told;
  const tell = (queue) => {
    const due = duePauseEvents(pausesInForce({ paused: false, pausedRepos: [], outages: {}, ...queue }), 5, told);
    told = due.progress;
    return due.events.map(({ id, data }) => `${id} ${data.scope}`);
  };
  expect(tell({ paused: true, pausedRepos: ['a/b'] })).toEqual(['paused-5-1 all', 'paused-5-2 repo:a/b']);
  expect(tell({ pausedRepos: ['a/b'], outages: { 'host:one': { reason: 'Full.' } } })).toEqual(['paused-5-3 host:one']);
  expect(tell({ paused: true })).toEqual(['paused-5-4 all']);
});

test('filters choose the receivers, under either name of a repository', () => {
  const receivers = { all: {}, merges: { events: ['merged'] }, shop: { repos: ['Acme/Shop'] } };
  const to = (type, repo, listed) =>
    noticesOf({ type, data: { repo } }, receivers, listed).map((each) => each.receiver);
  expect(to('merged', 'acme/shop')).toEqual(['all', 'merges', 'shop']);
  expect(to('started', 'acme/blog')).toEqual(['all']);
  expect(to('started', 'acme/store', 'acme/shop')).toEqual(['all', 'shop']);
  expect(to('paused', null)).toEqual(['all', 'shop']);
});

test("in Slack, other people's words neither ping nor link, and fit a section", () => {
  const title = '<!here> <@U1> @channel <https://a.example|click> www.b.example';
  const data = { issue: 'acme/shop#1', url: 'https://github.com/acme/shop/issues/1', title, reason: '&'.repeat(1000) };
  const { text, blocks } = slackMessage({ type: 'needs-you', data });
  expect(text).toBe('*Needs you*: <https://github.com/acme/shop/issues/1|acme/shop#1>');
  expect(blocks[1].text.type).toBe('plain_text');
  expect(blocks[1].text.text).not.toMatch(/[<>]|@\w|:\/\/|\.example/);
  expect(blocks[1].text.text).toContain('click');
  expect(blocks[1].text.text).toHaveLength(3000);
});

describe("a source's events", () => {
  test.each(['```control-graph', '~~~control-graph', '``\u001b[0m`control-graph'])('%j opens no block', (fence) => {
    const { body } = sourceIssue('alerts', 'key', { title: 'T', body: `\`\`\`\n${fence}\nnodes: []\n\`\`\`` });
    expect(body.match(/(`{3,}|~{3,}).*/g)).toEqual(['```text', '```']);
  });

  test.each(['`', '@a'])('the longest text made of %s fits GitHub', (unit) => {
    const text = { title: unit.repeat(256 / unit.length), body: unit.repeat(MAX_SOURCE_BODY / unit.length), at: 0 };
    const { title, body } = sourceIssue('alerts', '`'.repeat(200), text);
    expect(title.length).toBeLessThanOrEqual(256);
    expect(Math.max(body.length, sourceComment('alerts', 2, text).length)).toBeLessThan(65_000);
  });

  test('one that is sent again counts once and keeps the later text, and the memory is bounded', () => {
    const thread = newThread();
    for (const id of ['a', 'b', 'a']) enterEvent(thread, id, { title: id, body: '' }, 0);
    expect([thread.count, thread.latest.title, isFinished(thread, 'a')]).toEqual([2, 'b', false]);
    finishEvents(thread);
    expect(isFinished(thread, 'a')).toBe(true);
    for (let id = 0; id < REMEMBERED_EVENTS; id++) enterEvent(thread, `${id}`, { title: '', body: '' }, 0);
    expect(thread.events).toHaveLength(REMEMBERED_EVENTS);
  });
});
