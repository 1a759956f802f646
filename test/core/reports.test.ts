import { toElements } from '../../adapters/markdown/elements.ts';
import { diffOf, MAX_DIFF_CHARACTERS } from '../../core/diff.ts';
import { enter, enterStatus, enterWorkflow, recordedStatus } from '../../core/journal.ts';
import { statsOf, tallyOf } from '../../core/stats.ts';
import { matching } from '../../operator/operations/issue-filter.ts';
import { activeRecord, LABELING } from './issue-fixture.ts';

describe('the timeline', () => {
  test('keeps a failed check however often the status changes', () => {
    const journal = { timeline: [] };
    enter(journal, { id: 'check', at: '', text: 'It failed.', isFailure: true });
    for (let change = 0; change < 400; change++) enterStatus(journal, { phase: 'queued', reason: `${change}` }, '');
    expect(journal.timeline.map(({ text }) => text)).toEqual([
      'It failed.',
      ...Array.from({ length: 50 }, (_, at) => `${350 + at}`),
    ]);
  });

  test('has each workflow that was lost, and none that meant to end', () => {
    const journal = { timeline: [] };
    const workflows = [
      ['b', false],
      ['b', false],
      ['c', true],
      ['d', false],
      ['e', false],
    ];
    for (const [id, isEnding] of workflows) enterWorkflow(journal, { id, isEnding }, 'a', id);
    expect(journal.timeline.map(({ id }) => id)).toEqual(['terminated-a', 'terminated-b', 'terminated-d']);
  });

  test('a session that was only decided on is not working', () => {
    const decision = { step: 'session', status: { phase: 'working', reason: 'codex is working.' } };
    expect(recordedStatus({ decision, timeline: [] })).toEqual({ phase: 'queued', reason: 'Waiting for a slot.' });
  });
});

test('a diff counts lines that look like headers, and a long file hides no other', () => {
  const text = 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n--- x\n-y\n+++ z';
  const long = `diff --git a/b b/b\n@@ -0,0 +1 @@\n+${'x'.repeat(MAX_DIFF_CHARACTERS)}`;
  expect(
    diffOf([
      { path: 'b', text: long },
      { path: 'a', text },
    ]).files,
  ).toEqual([
    { path: 'b', added: 1, removed: 0, patch: null },
    { path: 'a', added: 1, removed: 2, patch: text },
  ]);
});

test('Markdown for the page keeps HTML and images as text, and any depth of quotes is cut off', () => {
  expect(toElements('**a** <b>c</b> ![d](http://e/f.png)')).toEqual([
    { tag: 'p', children: [{ tag: 'strong', children: ['a'] }, ' ', '<b>', 'c', '</b>', ' ', '![d](http://e/f.png)'] },
  ]);
  expect(JSON.stringify(toElements(`${'>'.repeat(100)} deep`)).match(/blockquote/g)).toHaveLength(25);
});

test.each([
  ['TOTAL round', [12]],
  ['12', [12, 7]],
  ['#12', [12]],
  ['#40', [12]],
  ['https://github.com/acme/shop/issues/7', [7]],
  ['acme/other#7', []],
  ['c++ (', [120]],
  ['CAFÉ', [120]],
])('a search for %s', (search, expected) => {
  const issues = [
    { issue: 'acme/shop#12', title: 'Round the total', pullRequest: 'https://github.com/acme/shop/pull/40' },
    { issue: 'acme/shop#7', title: 'Support Node 12' },
    { issue: 'acme/shop#120', title: 'Port the cafe\u0301 to C++ (2012)' },
  ];
  expect(issues.filter(matching({ search })).map(({ issue }) => Number(issue.split('#')[1]))).toEqual(expected);
});

test('the figures count each Issue once, and put all cost on the merges', () => {
  const after = (minutes) => Date.parse(LABELING.at) + minutes * 60_000;
  const session = (cause, attempt = { usd: 1 }) => ({
    role: { kind: 'coordinator' },
    agent: 'codex',
    cause,
    attempts: { 1: { tokens: 1, ...attempt } },
  });
  const issue = (phase, more, needs = []) => ({
    ...tallyOf({ ...activeRecord(), spend: [session('task')], ...more }),
    phase,
    needs,
  });
  const merged = (minutes, ...spend) =>
    issue('done', {
      spend,
      firstPullAt: after(minutes),
      receipts: [{ mergedAt: new Date(after(2 * minutes)).toISOString() }],
    });
  const issues = [
    merged(1, session('task'), session('message')),
    merged(2, session('task'), session('ci')),
    merged(60, session(), session()),
    issue('stopped', { run: { state: 'finished', cause: 'pull-closed' } }, ['question', 'ci']),
    issue('needs-you', {}, ['question']),
    issue('working'),
  ];
  expect(statsOf(issues)).toEqual({
    ...{ started: 6, merged: 3, mergedWithoutRepair: 1, closedUnmerged: 1, answered: 0, leftToPerson: 1, underWay: 1 },
    ...{ secondsToPullRequest: 120, secondsToMerge: 240, costUsd: 9, costPerMergeUsd: 3 },
    reasons: [
      { need: 'question', reason: 'The agent has a question', issues: 2 },
      { need: 'ci', reason: 'CI keeps failing', issues: 1 },
    ],
  });
  const unpriced = issue('working', { spend: [session('task', {})] });
  expect(statsOf([...issues, unpriced])).toMatchObject({ costUsd: null, costPerMergeUsd: null });
});
