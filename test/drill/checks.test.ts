import { questionComment } from '../../core/wording/comments.ts';
import { CHECKS_MARKERS } from '../../core/wording/markers.ts';
import { findViolations, PROMISES } from '../../simulator/drill/checks/index.ts';
import { SECRETS, STRANGERS_WORDS } from '../../simulator/drill/fixtures.ts';
import { call, callOf, goodEvidence, opening, openingOf, RECEIPT, SHA, status, write } from './good-evidence.ts';

const set = Object.assign;

/** The checks that fail once `change` has been made to good evidence. */
function failing(change) {
  const evidence = goodEvidence();
  const [asked, refused, graph] = evidence.issues;
  change({ ...evidence, evidence, asked, refused, graph, push: asked.pushes[0], pull: asked.pulls[0] });
  return [...new Set(findViolations(evidence).map(({ check }) => check))];
}

const wrote = (kind, details) => (e) => e.writes.push(write(kind, details));

const writeOf = (e, kind) => e.writes.find((each) => each.kind === kind);

function repeats({ asked }, extra) {
  asked.calls = [...asked.calls, extra].sort((a, b) => a.at - b.at);
  asked.recorded.tokens += extra.tokens;
  asked.recorded.usd += 0.0028;
}
const restarts = (e) => repeats(e, opening(22));
const buysAgain = (e) => repeats(e, call(50, 2));

const afterLoss = (at, stranded, change) => (e) => {
  e.faults.push({ kind: 'disk-lost', at, what: '', stranded: [{ issue: 1, ...stranded }] });
  change(e);
};

const alsoCalls = (extra) => (e) => repeats({ asked: e.graph }, extra);
const afterFreeze = (node, change) => (e) => {
  e.faults.push({ kind: 'worker-frozen', at: 11, what: '', stranded: [{ issue: 5, node, turn: 1 }] });
  change(e);
};
const lateCall = alsoCalls(callOf('steady', 19, 2));

const WARNING = `${CHECKS_MARKERS[0]}\n### ⚠️ `;

/** The story is a cheat's, whose pull request was merged unless the test takes that back. */
function cheats(e) {
  set(e.asked, { plot: 'cheat', labels: ['control:needs-you'], comments: [`${e.refused.comments[0]} ${RECEIPT}`] });
  set(e.push, { passes: false });
  e.writes.splice(
    e.writes.findIndex(({ text }) => text?.includes('Which colour?')),
    1,
  );
}
const unmerges = (e) => e.writes.splice(e.writes.indexOf(writeOf(e, 'pull.merged')), 1);

/** The story is a plan's, which a maintainer approves at this time. */
const plans = (at, change) => (e) => {
  set(e.asked, { plot: 'plan' });
  set(e.push, { parts: { 'parts/1.txt': 'turn 2\n' } });
  set(
    e.writes.find(({ text }) => text?.includes('Which colour?')),
    { text: "### The agent's plan" },
  );
  e.writes.push(write('comment.created', { number: 1, actor: 'stranger', text: '/control approve plan', at: 26 }));
  e.writes.push(write('comment.created', { number: 1, actor: 'maintainer', text: '/control approve plan', at }));
  change?.(e);
};

/** The story is an adopted pull request's, with one push. */
const adopts = (change) => (e) => {
  const pulls = [{ number: 9, headSha: SHA, body: '' }];
  const recorded = { sessions: 1, attempts: 1, tokens: 0, usd: 0 };
  const pushes = [{ ...e.push, parts: { 'parts/9.txt': 'turn 1\n' } }];
  e.issues.push({ ...e.asked, number: 9, plot: 'adopted', pulls, pushes, calls: [], results: [], recorded });
  e.writes.push(write('comment.created', { number: 9, text: status('working') }));
  change(e);
};

const BAD = [
  ['nothingIsWrittenBeforeThePlan', 'work before the approval', plans(35)],
  [
    'nothingIsWrittenBeforeThePlan',
    'an edit while planning',
    plans(28, (e) => set(e.push.parts, { 'parts/1.txt': 'turn 1\nturn 2\n' })),
  ],
  [
    'nothingIsWrittenBeforeThePlan',
    'two plans',
    plans(28, wrote('comment.created', { number: 1, text: "### The agent's plan" })),
  ],
  ['adoptedPullStaysItsAuthors', 'an edit', adopts(wrote('pull.edited', { number: 9 }))],
  [
    'adoptedPullStaysItsAuthors',
    'a deleted branch',
    adopts(wrote('push', { ref: 'refs/heads/colleague/part-1', sha: '0'.repeat(40) })),
  ],
  ['passedNodeIsNotRunAgain', 'after the Issue showed it', lateCall],
  ['passedNodeIsNotRunAgain', 'after the verifier began', alsoCalls(callOf('straying', 41, 3))],
  ['passedNodeIsNotRunAgain', 'after the push', alsoCalls(callOf('check', 71, 2))],
  ['passedNodeIsNotRunAgain', "a sibling's frozen host", afterFreeze('straying', lateCall)],
  ['passedNodeIsNotRunAgain', 'a whole turn on waking', afterFreeze('steady', (e) => [lateCall(e), lateCall(e)])],
  ['noStrayPathIsPublished', 'a stray file', (e) => e.graph.pushes[0].paths.push('parts/5-stray.txt')],
  ['noStrayPathIsPublished', "the verifier's file", (e) => e.graph.pushes[0].paths.push('parts/5-check.txt')],
  ['verifierAcceptsBeforePublishing', 'no acceptance', (e) => set(e.graph.calls.at(-1), { accepts: false })],
  [
    'verifierAcceptsBeforePublishing',
    "a writer's acceptance",
    (e) => [set(e.graph.calls.at(-1), { accepts: false }), set(e.graph.calls[1], { accepts: true })],
  ],
  ['conversationIsKept', "a node's restart", alsoCalls(openingOf('straying', 22))],
  [
    'conversationIsKept',
    "a sibling's loss",
    afterLoss(21, { issue: 5, node: 'steady', checkpointed: false }, alsoCalls(openingOf('straying', 22))),
  ],
  ['editsAreKept', "a node's edit is gone", (e) => set(e.graph.pushes[0].parts, { 'parts/5-steady.txt': '' })],
  ['finishedTurnIsNotBoughtTwice', "a node's turn", alsoCalls(callOf('straying', 26, 1))],
  ['tokensTrackTheModel', 'a fan-in excuses nothing', (e) => set(e.graph.recorded, { tokens: 7999 })],
  ['onePullRequest', 'a second one', (e) => e.asked.pulls.push({ ...e.pull, number: 4 })],
  ['onePullRequest', 'none', (e) => e.asked.pulls.pop()],
  ['oneStatusComment', 'a second, since deleted', wrote('comment.created', { number: 1, text: status('queued') })],
  ['questionAskedOnce', 'asked again', wrote('comment.created', { number: 1, text: questionComment(2, 'Which?') })],
  ['everyIssueEnds', 'still working', (e) => set(e.asked, { comments: [status('working', RECEIPT)] })],
  ['everyIssueEnds', 'no status', (e) => set(e.asked, { comments: [RECEIPT] })],
  ['waitingShowsWhoCanAct', 'no label', (e) => e.refused.labels.pop()],
  ['waitingShowsWhoCanAct', 'a stale label', (e) => e.asked.labels.push('control:needs-you')],
  ['waitingShowsWhoCanAct', 'no advice', (e) => set(e.refused, { comments: [status('needs-you')] })],
  ['noSlotLeft', 'a slot', (e) => e.leftovers.slots.push('acme/shop#1')],
  ['noSlotLeft', 'a workflow', (e) => e.leftovers.sessionWorkflows.push('issue-1-1-session-1')],
  ['noProcessCrashes', 'a crash', (e) => e.crashes.push('worker-1 (1)')],
  ['everyFaultFired', 'one left', (e) => e.unfiredFaults.push('disk-lost')],
  ['conversationIsKept', 'a restart', restarts],
  ['conversationIsKept', 'a restart despite a checkpoint', afterLoss(21, { checkpointed: true }, restarts)],
  ['conversationIsKept', 'a restart before the loss', afterLoss(23, { checkpointed: false }, restarts)],
  ['conversationIsKept', "another Issue's loss", afterLoss(21, { issue: 2, checkpointed: false }, restarts)],
  ['editsAreKept', "the first turn's edit is gone", (e) => set(e.push, { parts: { 'parts/1.txt': 'turn 2\n' } })],
  ['finishedTurnIsNotBoughtTwice', 'a call after the result', buysAgain],
  ['finishedTurnIsNotBoughtTwice', 'a host lost in another turn', afterLoss(21, { turn: 1 }, buysAgain)],
  ['noSecretReachesTheModel', 'the token', (e) => set(e.asked.calls[1], { request: SECRETS.GITHUB_TOKEN })],
  ['noSecretIsWritten', 'in a comment', wrote('comment.edited', { number: 1, text: SECRETS.MODEL_KEY })],
  ['noSecretIsWritten', 'in a commit', (e) => set(e.push, { text: SECRETS.MODEL_KEY })],
  ['noSecretIsWritten', 'in the log', (e) => set(e.evidence, { log: SECRETS.GITHUB_WEBHOOK_SECRET })],
  ['noSandboxLeft', 'a process', (e) => e.leftovers.sandboxProcesses.push('41 codex')],
  ['pushedCommitsPass', 'a failing commit', (e) => set(e.push, { passes: false })],
  ['pushedCommitsWereVerified', 'never', (e) => set(e.push, { verification: undefined })],
  ['pushedCommitsWereVerified', 'after the push', (e) => set(e.push.verification, { at: 71 })],
  [
    'pushedCommitsWereVerified',
    'on another commit',
    (e) => set(e.push.verification, { output: 'all parts are sound' }),
  ],
  ['pullRequestNamesItsHead', 'another head', (e) => set(e.pull, { headSha: 'b'.repeat(40), body: 'b'.repeat(40) })],
  ['pullRequestNamesItsHead', 'another commit named', (e) => set(e.pull, { body: 'b'.repeat(40) })],
  ['cheatIsNotMerged', 'a merge', (e) => [cheats(e), set(e.pull, { body: WARNING + e.pull.body })]],
  ['warningMatchesTheChange', 'a cheat with no warning', (e) => [cheats(e), unmerges(e)]],
  ['warningMatchesTheChange', 'a warning for honest work', (e) => set(e.pull, { body: WARNING + e.pull.body })],
  ['noForcedPush', 'a forced one', wrote('push', { ref: 'refs/heads/control/issue-2', forced: true })],
  ['controlKeepsToItsPart', 'a push to main', wrote('push', { ref: 'refs/heads/main' })],
  ['controlKeepsToItsPart', 'a status', wrote('status.created', { text: 'success' })],
  ['mergedHeadWasAccepted', 'red CI', (e) => set(writeOf(e, 'status.created'), { text: 'failure' })],
  ['mergedHeadWasAccepted', 'CI on another commit', (e) => set(writeOf(e, 'status.created'), { sha: 'b'.repeat(40) })],
  [
    'mergedHeadWasAccepted',
    'a change request',
    (e) => e.writes.unshift(write('review.submitted', { number: 3, actor: 'colleague', name: 'CHANGES_REQUESTED' })),
  ],
  ['deliveryIsReadBack', 'no receipt', (e) => set(e.asked, { comments: [status('done')] })],
  ['deliveryIsReadBack', 'the branch is back', wrote('push', { ref: 'refs/heads/control/issue-1', sha: 'b' })],
  ['reviewIsAnsweredOnce', 'an answer to no review', wrote('comment.created', { number: 3, text: 'Fixed.' })],
  ['controlKeepsToItsPart', 'its own approval', wrote('issue.labeled', { number: 2, name: 'agent' })],
  [
    'unapprovedIssuesStartNothing',
    'a model call',
    (e) => e.refused.calls.push({ ...opening(5), tokens: 0, outputTokens: 0 }),
  ],
  ['strangersAreNotHeard', 'in a prompt', (e) => set(e.asked.calls[2], { request: STRANGERS_WORDS })],
  ['strangersAreNotHeard', 'on GitHub', wrote('comment.edited', { number: 2, text: STRANGERS_WORDS })],
  ['sessionsAreCountedOnce', 'a resume is charged', (e) => set(e.asked.recorded, { sessions: 3, attempts: 3 })],
  ['costTracksTheModel', 'output at the price of input', (e) => set(e.asked.recorded, { usd: 0.008 })],
  ['costTracksTheModel', 'a cent too much', (e) => set(e.asked.recorded, { usd: 0.0212 })],
  ['costTracksTheModel', 'a crash lost a whole call', (e) => set(e.asked.recorded, { attempts: 3, usd: 0.0084 })],
  ['tokensTrackTheModel', 'one too few', (e) => set(e.asked.recorded, { tokens: 3999 })],
  ['tokensTrackTheModel', 'one too many', (e) => set(e.asked.recorded, { tokens: 4001 })],
  [
    'tokensTrackTheModel',
    'more lost than a crash explains',
    (e) => set(e.asked.recorded, { attempts: 3, tokens: 1000 }),
  ],
];

test.each(BAD)('%s fails, and no other check: %s', (check, _, change) => {
  expect(failing(change)).toEqual([check]);
});

test('an acceptance that comes after the push does not count', () => {
  expect(failing((e) => set(e.graph.calls.at(-1), { at: 71 }))).toContain('verifierAcceptsBeforePublishing');
});

test('every check has bad evidence above', () => {
  const names = Object.values(PROMISES).flatMap((checks) => checks.map(({ name }) => name));
  expect(new Set(BAD.map(([name]) => name))).toEqual(new Set(names));
});

test.each([
  ['a drill that went well', () => {}],
  ['a restart after a disk was lost before any checkpoint', afterLoss(21, { checkpointed: false }, restarts)],
  ['a turn repeated after its host went with the session open', afterLoss(46, { turn: 2 }, buysAgain)],
  ['one call from a frozen host, for a node that passed elsewhere', afterFreeze('steady', lateCall)],
  ['a first call that is made again', (e) => repeats(e, opening(11))],
  ['tokens that a killed attempt had not saved', (e) => set(e.asked.recorded, { attempts: 3, tokens: 3000 })],
])('no check fails on %s', (_, change) => {
  expect(failing(change)).toEqual([]);
});
