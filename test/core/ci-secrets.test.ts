// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the expressions of GitHub Actions
import { parseWorkflow } from '../../config/actions-workflow.ts';
import { findExposures } from '../../core/ci-secrets/exposure.ts';
import { findFenced } from '../../core/fenced.ts';
import { changeComment } from '../../core/wording/push-approval.ts';

const SECRET = '${{ secrets.NPM_TOKEN }}';
const runs = (on, value = SECRET, name = 'CI') =>
  `name: ${name}\non: ${on}\njobs:\n  a:\n    steps:\n      - run: ${JSON.stringify(value)}\n`;
const calls = (uses, more = '') => `on: push\njobs:\n  a:\n    uses: ${uses}\n    ${more}\n`;
const parsed = (files) =>
  new Map(Object.entries(files).map(([name, source]) => [`.github/workflows/${name}.yml`, parseWorkflow(source)]));

function exposures(files, { workflows, ...push } = {}) {
  const all = parsed(files);
  return findExposures({
    ...{ branch: 'control/issue-1', base: 'main', createsBranch: true, opensPull: true },
    ...{ pushedPaths: ['src/a.ts'], pullPaths: ['src/a.ts'], ...push },
    workflows: { commit: all, merged: all, base: all, defaultBranch: all, ...workflows },
  }).map((sentence) => sentence.replaceAll('.github/workflows/', ''));
}

test.each([
  ['push', true],
  ['[workflow_dispatch, pull_request]', true],
  ['{ pull_request_target: }', true],
  ['create', true],
  ['deployment_status', true],
  ['{ pull_request_review: { types: [submitted] } }', true],
  ['pull_request_review_comment', true],
  ['[issues, issue_comment, merge_group]', false],
  ['{ schedule: [{ cron: "0 0 * * *" }], workflow_dispatch: , release: { types: [published] } }', false],
  ['{ push: { branches: [main, "release/**"] } }', false],
  ['{ push: { branches: "*" } }', false],
  ['{ push: { branches: ["**"] } }', true],
  ['{ push: { branches: ["control/issues?-[0-9]+"] } }', true],
  ['{ push: { branches: ["**", "!control/**"] } }', false],
  ['{ push: { branches: ["**", "!control/**", "*/issue-1"] } }', true],
  ['{ push: { branches-ignore: ["control/*"] } }', false],
  ['{ push: { branches-ignore: [main], tags: ["v*"] } }', true],
  ['{ push: { tags: ["v*"] } }', false],
  ['{ push: { paths: ["docs/**"] } }', false],
  ['{ push: { paths: ["**.ts"] } }', true],
  ['{ push: { paths: ["**/src/*"] } }', true],
  ['{ push: { paths-ignore: ["src/**"] } }', false],
  ['{ push: { paths-ignore: ["*.ts"] } }', true],
  ['{ pull_request: { branches: [main] } }', true],
  ['{ pull_request: { branches: ["control/**"] } }', false],
  ['{ pull_request: { types: [closed, labeled] } }', false],
  ['{ pull_request: { types: opened } }', true],
])('on: %s starts a workflow: %s', (on, starts) => {
  expect(exposures({ ci: runs(on) })).toEqual(starts ? ['ci.yml uses NPM_TOKEN'] : []);
});

test.each([
  ['{ push: { branches: [main] } }', true],
  ['{ push: { branches: [main], paths: ["docs/**"] } }', false],
  ['{ push: { branches: [release] } }', false],
  ['{ push: { tags: ["v*"] } }', false],
  ['merge_group', true],
  ['{ pull_request_target: { types: [closed] } }', true],
  ['{ workflow_run: { workflows: [Tests], branches: [main] } }', true],
])('on: %s starts a workflow when Control merges: %s', (on, starts) => {
  const files = { ci: runs(on), tests: runs('push', 'true', 'Tests') };
  expect(exposures(files)).toEqual([]);
  expect(exposures(files, { isMergedByControl: true })).toEqual(
    starts ? ['ci.yml uses NPM_TOKEN when Control merges it'] : [],
  );
});

test('a later push is judged by its own files, and its pull request by all of them', () => {
  const repair = { createsBranch: false, opensPull: false, pushedPaths: ['b'], pullPaths: ['a', 'b'] };
  const starts = (on) => exposures({ ci: runs(on) }, repair).length > 0;
  expect(['create', '{ push: { paths: [a] } }', '{ pull_request: { types: [opened] } }'].filter(starts)).toEqual([]);
  expect(starts('{ pull_request: { paths: [a] } }')).toBe(true);
});

test.each([
  ['push', 'commit'],
  ['pull_request', 'merged'],
  ['pull_request_target', 'defaultBranch'],
])('%s takes its workflows from: %s', (on, place) => {
  expect(exposures({}, { workflows: { [place]: parsed({ ci: runs(on) }) } })).toHaveLength(1);
});

test.each([
  ['${{SECRETS.npm_token}}', 'uses NPM_TOKEN'],
  ["${{ secrets [ 'A' ] || secrets.GITHUB_TOKEN }}", 'uses A'],
  ["${{ format('}}{0}', secrets.A) }}", 'uses A'],
  ['${{ secrets.GITHUB_TOKEN_2 }}', 'uses GITHUB_TOKEN_2'],
  ['${{ toJSON(secrets) }}', 'can use every secret'],
  ['${{ secrets[matrix.name] }}', 'can use every secret'],
  ['${{ secrets.* }}', 'can use every secret'],
  ["${{ secrets.github_token }} ${{ secrets['GITHUB_TOKEN'] }} ${{ github.token }}", undefined],
  ["cat secrets.txt ${{ 'secrets.A' }} ${{ steps.secrets.outputs.a }} ${{ inputs.no-secrets }}", undefined],
])('%s: %s', (value, why) => {
  expect(exposures({ ci: `# ${SECRET}\n${runs('push', value)}` })).toEqual(why ? [`ci.yml ${why}`] : []);
});

test.each(['on: [push', 'jobs: {}', runs('{ push: { branches: ["+a"] } }', 'true')])('%j counts as using one', (ci) => {
  expect(exposures({ ci, off: '# on: push\n' })).toEqual(['ci.yml cannot be read']);
});

test('reusable workflows are followed', () => {
  const local = './.github/workflows/called.yml';
  const declared = runs('{ workflow_call: { secrets: { npm_token: } } }');
  const passesToken = calls(local, 'secrets: { npm_token: "${{ secrets.GITHUB_TOKEN }}" }');
  expect(exposures({ ci: calls(local), called: runs('workflow_call', 'true') })).toEqual([]);
  expect(exposures({ ci: passesToken, called: declared })).toEqual([]);
  expect(exposures({ ci: passesToken, called: `${declared}    environment: live\n` })).toEqual([
    'ci.yml calls called.yml, which uses NPM_TOKEN',
  ]);
  expect(exposures({ ci: calls(local, 'secrets: inherit'), called: declared })).toEqual([
    'ci.yml can use every secret',
  ]);
  expect(exposures({ ci: calls('a/b/c.yml@v1') })).toEqual(['ci.yml calls a/b/c.yml@v1, which cannot be read']);
  expect(exposures({ called: calls(local) })).toEqual([]);
});

test('workflow_run is followed from link to link', () => {
  const after = (name, more = '') => `{ workflow_run: { workflows: ["${name}"], ${more} } }`;
  const ci = runs('pull_request', 'true', 'C++');
  expect(exposures({ ci, second: runs(after('C++'), 'true', 'Two'), third: runs(after('Tw*')) })).toEqual([
    'third.yml uses NPM_TOKEN',
  ]);
  expect(exposures({ ci, deploy: runs(after('C++', 'branches: [main]')), other: runs(after('Nightly')) })).toEqual([]);
});

describe('the comment that shows a change', () => {
  const comment = (...patches) =>
    changeComment({
      ...{ sha: 'a'.repeat(40), outsider: 'stranger', exposures: ['ci.yml uses A'] },
      bundle: { key: 'the.bundle', ref: 'refs/work' },
      patches: patches.map(([path, text, isOpaque]) => ({ path, text, isOpaque })),
    });

  test('keeps the diff in its fence, and spells out what would not show', () => {
    const [{ content, rest }] = findFenced(comment(['a', '+a\u202eb\r```\n ````\n+end']), 'diff');
    expect(content).toBe('+a<U+202E>b<U+000D>```\n ````\n+end');
    expect(rest).toContain('`/control approve aaaaaaa`');
    expect(rest).not.toContain('the.bundle');
  });

  test('names what it cannot show, and says how to read that', () => {
    const body = comment(['long', '+@a\n'.repeat(13_000)], ['short', '+seen'], ['a.png', 'Binary', true]);
    expect(body.length).toBeLessThan(65_536);
    expect(body).toMatch(/too long for a comment.*`long`.*content of\*\* `a.png`.*`the.bundle`.*\+seen/s);
  });
});
