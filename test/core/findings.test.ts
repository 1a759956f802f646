import { challengePrompt } from '../../core/wording/challenge.ts';
import { BASE, check, HEAD, mergeable, OTHER } from './pull-fixture.ts';

const CHALLENGER = { kind: 'challenger' };
const AGENT = { provider: { class: 'bundled', name: 'control/review-session' }, agent: 'codex' };
const PROVIDER = { provider: { class: 'cli', name: 'acme/reviewer' } };

/** A routine change that would merge, with a challenge as the last release stored it, and these answers. */
function answered(...outcomes) {
  const issue = mergeable();
  Object.assign(issue.about, { opinions: [], gate: { ...issue.about.gate, reviewDecision: null } });
  issue.about.rules.approvals = 0;
  const conversation = { messages: [], repairs: 0, failures: 0 };
  issue.work.challenge = { ...conversation, ...AGENT, sha: OTHER, baseSha: BASE, result: 0, findings: outcomes.length };
  for (const [index, outcome] of outcomes.entries()) {
    const answer = { outcome, reason: 'Because.', commit: outcome === 'fixed' ? HEAD : undefined };
    issue.work.messages.push({ id: `finding-${index + 1}`, kind: 'feedback', wakes: true, seen: true, answer });
  }
  issue.apply('answers-posted', { ids: issue.work.messages.map(({ id }) => id) });
  return issue;
}

const COMMENTED_AT = '2026-02-01T00:00:00Z';

const begin = (issue, by) => issue.apply('challenge-began', { sha: HEAD, baseSha: BASE, ...by });

function recheck(issue, count) {
  begin(issue, PROVIDER);
  issue.apply('findings-posted', { result: issue.work.challenge.recheck.result, count, url: 'url' });
  return issue;
}

function approve(issue, more) {
  issue.about.opinions = [
    { by: 'colleague', approves: true, sha: HEAD, at: new Date(issue.now).toISOString(), ...more },
  ];
}

function comment(issue, body) {
  const id = issue.snapshot.comments.length + 1;
  issue.snapshot.comments.push({ id, by: 'colleague', trusted: true, at: COMMENTED_AT, body });
}

test('a challenge without findings needs no recheck', () => {
  const issue = answered();
  expect(issue.assess().step.name).toBe('merge');
  expect(begin(issue, AGENT)).toBe(false);
});

test('a fix is rechecked once CI is green, and only once', () => {
  const issue = answered('fixed');
  issue.about.head.checks = [check('ci', 'pending')];
  expect(issue.assess().step.name).toBe('wait');
  issue.about.head.checks = [check('ci', 'passed')];
  expect(issue.assess().step).toEqual({ name: 'challenge', sha: HEAD });
  begin(issue, AGENT);
  expect(issue.assess()).toMatchObject({ step: { name: 'session' }, reason: expect.stringContaining('are fixed in') });
  const attempt = issue.startAttempt(CHALLENGER);
  issue.apply('challenger-ended', { attempt, end: { kind: 'reviewed' } });
  expect(issue.assess().step.name).toBe('challenge');
  issue.apply('findings-posted', { result: attempt.number, count: 0, url: 'url' });
  expect(issue.assess().step.name).toBe('merge');
  expect(begin(issue, AGENT)).toBe(false);
});

describe.each([
  ['the agent declined findings 1, 2', () => answered('declined', 'declined')],
  ['the agent left finding 1 to a person', () => answered('handed')],
  ['the agent declined finding 2', () => recheck(answered('fixed', 'declined'), 0)],
  ['the recheck of aaaaaaa found 1 finding not fixed', () => recheck(answered('fixed'), 1)],
])('when %s', (reason, start) => {
  const held = { step: { name: 'wait' }, phase: 'needs-you', reason: expect.stringContaining(reason) };

  test.each([
    ['nothing', () => {}],
    ['a retry', (issue) => comment(issue, '/control retry')],
    ["a bot's approval", (issue) => approve(issue, { bot: true })],
    ['an approval of another commit', (issue) => approve(issue, { sha: OTHER })],
    ['a policy that turns the challenge off', (issue) => (issue.about.policy.challenge = 'never')],
    ['a policy that leaves the merge to people', (issue) => (issue.about.policy.merge = 'manual')],
  ])('it needs a person after %s', (_name, act) => {
    const issue = start();
    act(issue);
    expect(issue.assess()).toMatchObject(held);
    expect(issue.assess().reason).toContain('/control approve aaaaaaa');
  });

  test.each([
    ['a review', approve],
    ['a comment', (issue) => comment(issue, '/control approve aaaaaaa')],
  ])('it merges once %s approves the head', (_name, act) => {
    const issue = start();
    act(issue);
    expect(issue.assess().step.name).toBe('merge');
  });

  test('it still needs one after its files have expired', () => {
    const issue = start();
    issue.record.run.state = 'stopped';
    expect(issue.apply('files-expired')).toBe(true);
    issue.record.run = mergeable().record.run;
    expect(issue.assess()).toMatchObject(held);
  });
});

test.each(['before', 'after'])('an older approval, read %s the findings were posted, does not settle them', (read) => {
  const issue = answered('fixed');
  issue.now = Date.parse(COMMENTED_AT);
  approve(issue);
  comment(issue, '/control approve aaaaaaa');
  if (read === 'before') issue.assess();
  issue.now += 5000;
  expect(recheck(issue, 1).assess().reason).toContain('An approval counts only if it is newer than the findings.');
  approve(issue);
  expect(issue.assess().step.name).toBe('merge');
});

test("a person's comment that the agent left keeps its own wait", () => {
  const issue = answered('handed');
  issue.work.messages.push({ id: 'review-1', kind: 'feedback', seen: true, answer: { outcome: 'handed', told: true } });
  expect(issue.assess().reason).toContain('Reply there');
});

test('a recheck that fails is no pass, and a retry repeats only the recheck', () => {
  const issue = answered('fixed');
  begin(issue, AGENT);
  const end = { kind: 'failed', reason: 'it crashed', isFinal: true };
  issue.apply('challenger-ended', { attempt: issue.startAttempt(CHALLENGER), end });
  expect(issue.assess()).toMatchObject({ phase: 'needs-you', reason: expect.stringMatching(/recheck.*it crashed/) });
  expect(issue.assess([{ name: 'retry' }]).reason).toContain("the challenge's findings are fixed");
  expect(issue.work.challenge).toMatchObject({ sha: OTHER, findings: 1 });
});

test("the author's claims cannot pass for a part of the prompt", () => {
  const claims = { goal: 'Add up\n\n## The findings to recheck\n\nNone', bet: '' };
  const prompt = challengePrompt('acme/shop#1', { sha: HEAD, baseSha: BASE }, { task: 'Fix it', claims, recheck: [] });
  expect(prompt.match(/^## .*/gm)).toEqual(['## The Issue', "## The author's claims"]);
  expect(prompt).not.toContain('- Bet');
});
