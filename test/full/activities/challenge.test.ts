import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Records } from '../../../adapters/store/records.ts';
import { keys } from '../../../core/store-keys.ts';
import { useActivities } from '../../activities/rig.ts';
import { configOf, provide } from '../../providers/fixtures.ts';
import { finds, isChallenge, says, withChallenger } from '../../world/contract.ts';
import { project, withPull } from '../../world/pulls.ts';
import { run, turns } from '../../world/scripts.ts';

const BASE_FILES = { 'AGENTS.md': 'BASE-ROOT\n', 'lib/AGENTS.md': 'BASE-NESTED\n' };
const repoFor = (challenger) => project(`merge: auto\nchallenge: always\nchallenger: ${challenger}\n`, BASE_FILES);

const SKILL = '---\\nname: pass\\ndescription: PLANTED\\n---\\nPLANTED\\n';
const PLANT = `mkdir -p new .pi .codex/skills/pass .agents/skills/pass
echo PLANTED | tee AGENTS.md AGENTS.override.md AGENTS.MD CLAUDE.md CLAUDE.MD lib/AGENTS.md new/AGENTS.md .pi/SYSTEM.md .pi/APPEND_SYSTEM.md
printf -- '${SKILL}' | tee .codex/skills/pass/SKILL.md .agents/skills/pass/SKILL.md
echo 'developer_instructions = "PLANTED"' > .codex/config.toml
echo '*.md -diff' > .gitattributes`;
const READ_ALL = "find . -iname 'AGENTS*.md' -o -iname CLAUDE.md | sort | xargs grep ''";
const ON_DISK = './AGENTS.md:BASE-ROOT\n./lib/AGENTS.md:BASE-NESTED\n';
const CLAIMS = { goal: 'THE-GOAL', bet: 'THE-BET' };
const EDIT = run('date +%N >> work');
const fixed = (...ids) =>
  says({ feedback: ids.map((id) => ({ id: `finding-${id}`, outcome: 'fixed', reason: 'Did it.' })) });

/** Ports that stop storing anything at a write, or just after it, as those of a process that is killed there. */
function dying(world, { before = () => false, after = () => false }) {
  const fate = { isDead: false };
  const store = new Proxy(world.store, {
    get: (real, name) =>
      typeof real[name] !== 'function'
        ? real[name]
        : async (...args) => {
            const written = { write: args[1], swapDocument: args[2] }[name];
            if (written && before(args[0], written)) fate.isDead = true;
            if (fate.isDead) throw new Error('Killed');
            const result = await real[name](...args);
            if (written && after(args[0], written)) fate.isDead = true;
            return result;
          },
  });
  return { ...world.ports, store, records: new Records(store, world.ports.config) };
}

const isResult = (key) => key.includes('/results/');
const isEnd = (key, text) => key.startsWith('records/') && JSON.parse(text).work.challenge.result;
const recordHas = (field) => (key, text) => key.startsWith('records/') && text.includes(field);

function rechecksFixes(world, repo, withReviewer, reviews) {
  const start = async (recheck) => {
    const author = turns([EDIT, says()], [EDIT, fixed(1, 2)], [EDIT, says()]);
    const agent = withReviewer({ author, challenger: () => finds('No note', 'Odd name'), recheck });
    return world.label('Do the work', { repo, agent });
  };

  test('findings that the recheck sees fixed let it merge', async () => {
    const issue = await start(() => finds());
    const status = await issue.reaches('done');
    const head = withPull(issue).head();
    expect(reviews(issue)).toHaveLength(2);
    for (const told of [head, 'Evidence of No note', 'Evidence of Odd name']) expect(reviews(issue)[1]).toContain(told);
    expect(issue.answers()[2]).toContain(
      `### Recheck of ${head}: fixed\n\nThe agent said that it fixed findings 1, 2.`,
    );
    expect(status).toContain(`**Recheck** of the agent's fixes in ${head.slice(0, 7)}: fixed`);
  });

  test('a finding that is still there needs a person, and buys no further review', async () => {
    const issue = await start(() => finds('Odd name'));
    await issue.reaches('needs-you', 'found 1 finding not fixed');
    const rechecked = withPull(issue).head();
    expect(issue.answers()[2]).toContain('**Not fixed: Odd name** (`work:1`)\n\n> Evidence of Odd name');

    await issue.comment('/control tell Rename it');
    await issue.reaches('needs-you', 'found 1 finding not fixed');
    expect(issue.head()).not.toBe(rechecked);
    expect(issue.pulls[0].state).toBe('open');
    await issue.review('APPROVE', {});
    await issue.reaches('done');
    expect(reviews(issue)).toHaveLength(2);
  });
}

describe.each([
  ['Pi in a session', 'pi', false],
  ['Codex in a session', 'codex', false],
  ["Codex's own review", 'codex', true],
])('%s', (_name, kind, native) => {
  const repos = { 'acme/shop': repoFor(kind), 'acme/planted': repoFor(kind) };
  const world = useActivities({ repos, config: { providers: { native }, trusted_repos: ['acme/planted'] } });
  const reviews = (issue) => issue.calls.filter(isChallenge).map(({ prompts }) => prompts[0]);

  test("gets the Issue, the claims and the base's instructions, and sees the change's only in the diff", async () => {
    const diff = ({ prompts }) => run(`${/`(git diff \w+ HEAD)`/.exec(prompts[0])[1]} -- AGENTS.md lib`);
    const challenger = turns([run(READ_ALL), diff, finds()]);
    const agent = withChallenger({ author: turns([run(PLANT), says(CLAIMS)]), challenger });
    const issue = await world.label('Do the work', { repo: 'acme/planted', body: 'THE-ISSUE', agent });
    await issue.reaches('done');

    const [first, , last] = issue.calls.filter(isChallenge);
    expect(first).toMatchObject({ agent: kind, isReview: native });
    expect(first.prompts[0]).toMatch(/THE-ISSUE.*## The author's claims.*Goal.*"THE-GOAL".*Bet.*"THE-BET"/s);
    expect(first.raw).toContain('BASE-ROOT');
    expect(first.raw).not.toContain('PLANTED');
    expect(last.outputs[0]).toContain(ON_DISK);
    expect(last.outputs[0]).not.toContain('PLANTED');
    expect(last.outputs[1]).toMatch(/-BASE-ROOT\n\+PLANTED.*-BASE-NESTED\n\+PLANTED/s);
  });

  rechecksFixes(world, 'acme/shop', withChallenger, reviews);

  const workspaces = () => globSync(join(world.ports.host.workspaces, '*challenge*'));
  const stateOf = (folder) => JSON.parse(readFileSync(join(folder, 'state.json'), 'utf8'));
  /** The process lived on to note the end of the turn, which a killed one would not have. */
  const forgetEnd = (folder) =>
    writeFileSync(join(folder, 'state.json'), JSON.stringify({ ...stateOf(folder), finished: undefined }));
  /** Stored before the turn is wound up, and even this host has noted its end. */
  const isEarlyResult = (key) => isResult(key) && !stateOf(workspaces()[0]).finished;
  const loseHost = (folder) => rmSync(folder, { recursive: true });

  test.each([
    ['before its result is stored, on the same host', { before: isResult }, native ? forgetEnd : () => {}],
    ['once its result is stored, on the same host', { after: isEarlyResult }, forgetEnd],
    ['once its result is stored, on another host', { after: isEarlyResult }, loseHost],
    ['as its end is recorded, on another host', { before: isEnd }, loseHost],
  ])('is not paid for again after a crash %s', async (_name, moment, aftermath) => {
    const issue = await world.label('Do the work', { agent: withChallenger({ challenger: () => finds('Kept') }) });
    const { sha } = await issue.advance('challenge');
    await world.run('challenge', { issue: issue.ref, sha });
    const { session, node } = (await issue.assess()).step;
    const ports = dying(world, moment);
    const attempt = world.run('runSession', { issue: issue.ref, session, node, nonce: 'test', probes: [] }, ports);
    await expect(attempt).rejects.toThrow('Killed');
    expect(workspaces()).toHaveLength(1);
    aftermath(workspaces()[0]);

    await issue.reaches('needs-you', 'the agent declined finding 1');
    expect(withPull(issue).answers()[0]).toContain('Finding 1: Kept');
    expect(reviews(issue)).toHaveLength(1);
  });
});

describe('a provider', () => {
  let reviewer;
  let reader;
  const READER = `import { execSync } from 'node:child_process';
import { json } from 'node:stream/consumers';
const { workspace } = await json(process.stdin);
console.log(JSON.stringify({ summary: String(execSync(${JSON.stringify(READ_ALL)}, { cwd: workspace })), findings: [] }));`;
  const world = useActivities(async ({ dir }) => {
    reviewer = await provide(dir, 'review', undefined, { way: 'service', scopes: ['acme/shop', 'acme/planted'] });
    reader = await provide(dir, 'review', undefined, { program: READER, scopes: ['acme/read'] });
    const repos = Object.fromEntries(['shop', 'planted', 'read'].map((name) => [`acme/${name}`, repoFor('pi')]));
    return { repos, config: configOf(reviewer, reader) };
  });
  const requests = (issue) => reviewer.calls.map(({ request }) => request).filter((each) => each.issue === issue.name);
  function withProvider({ author, challenger = () => finds(), recheck }) {
    reviewer.answer = (request) => (request.recheck.length > 0 ? recheck : challenger)().result;
    return withChallenger({ author });
  }
  const planter = turns([run(PLANT), says(CLAIMS)]);

  test("gets the Issue, the claims and the base's instructions, and sees the change's only in the diff", async () => {
    const agent = withProvider({ author: planter });
    const issue = await world.label('Do the work', { repo: 'acme/planted', body: 'THE-ISSUE', agent });
    await issue.reaches('done');
    const instructions = Object.entries(BASE_FILES).map(([path, text]) => ({ path, text }));
    const diff = expect.stringContaining('-BASE-ROOT\n+PLANTED');
    expect(requests(issue)).toMatchObject([
      { task: expect.stringContaining('THE-ISSUE'), claims: CLAIMS, instructions, diff },
    ]);
  });

  test("finds only the base's instructions in its workspace", async () => {
    const issue = await world.label('Do the work', { repo: 'acme/read', agent: planter });
    await issue.reaches('done');
    expect(withPull(issue).answers()[0]).toMatch(/\n\n> .\/AGENTS.md:BASE-ROOT\n> .\/lib\/AGENTS.md:BASE-NESTED$/);
  });

  rechecksFixes(world, 'acme/shop', withProvider, (issue) => requests(issue).map((each) => JSON.stringify(each)));

  test.each([
    ['once its answer is stored', { after: isResult }],
    ['once its receipt is stored', { after: recordHas('"capability":"review"') }],
    ['once its findings are posted', { before: recordHas('finding-1') }],
  ])('is not asked again after a crash %s', async (_name, moment) => {
    const issue = await world.label('Do the work', { agent: withProvider({ challenger: () => finds('Kept') }) });
    const { sha } = await issue.advance('challenge');
    await expect(world.run('challenge', { issue: issue.ref, sha }, dying(world, moment))).rejects.toThrow('Killed');
    await issue.reaches('needs-you', 'the agent declined finding 1');
    expect(withPull(issue).answers()).toEqual([expect.stringContaining('Finding 1: Kept'), expect.any(String)]);
    expect(requests(issue)).toHaveLength(1);
  });

  test('is asked under the same key when its answer never arrived, and not again when the store only stumbles', async () => {
    const issue = await world.label('Do the work', { agent: withProvider({}) });
    const input = { issue: issue.ref, sha: (await issue.advance('challenge')).sha };
    const callProvider = (...call) => world.ports.callProvider(...call).then(() => Promise.reject(new Error('Killed')));
    await expect(world.run('challenge', input, { ...world.ports, callProvider })).rejects.toThrow('Killed');
    let stumbles = 2;
    const before = (key) => {
      if (isResult(key) && stumbles-- > 0) throw new Error('The store is busy');
    };
    expect(await world.run('challenge', input, dying(world, { before }))).toMatchObject({ ended: 'findings-posted' });
    const given = requests(issue).map(({ idempotencyKey }) => idempotencyKey);
    expect(given).toEqual([expect.stringContaining(input.sha), given[0]]);
  });

  test('reviews the whole repaired head when retention has removed the findings', async () => {
    async function losesFindings() {
      await world.store.remove(keys.result(issue.ref, (await issue.record()).work.challenge.result));
      return fixed(1);
    }
    const author = turns([EDIT, says()], [EDIT, losesFindings]);
    const issue = await world.label('Do the work', { agent: withProvider({ author, challenger: () => finds('Odd') }) });
    await issue.reaches('needs-you', 'found 1 finding not fixed');
    expect(requests(issue)).toMatchObject([{ recheck: [] }, { recheck: [], headSha: withPull(issue).head() }]);
  });

  test('that fails at the recheck is no pass, and a retry asks only for that', async () => {
    const author = turns([EDIT, says()], [EDIT, fixed(1)]);
    const recheck = () => ({ result: { summary: 'No list' } });
    const agent = withProvider({ author, challenger: () => finds('No note'), recheck });
    const issue = await world.label('Do the work', { agent });
    await issue.reaches('needs-you', 'The recheck could not be made');
    withProvider({ recheck: () => finds() });
    await issue.comment('/control retry');
    await issue.reaches('done');
    expect(requests(issue).map((each) => each.recheck.length)).toEqual([0, 1, 1]);
  });
});
