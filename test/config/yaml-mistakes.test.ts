import { parseGraphBlock } from '../../config/graph.ts';
import { parseConfig } from '../../config/load-config.ts';
import { parsePolicy } from '../../config/policy.ts';
import { reviewProtectedPaths } from '../../operator/cli/first-run/policy-review.ts';

const REPOS = 'repos: [acme/shop]\n';
const policy = (text) => parsePolicy(text, 'p.yaml');
const config = (text) => parseConfig('c.yaml', text);

test.each([
  ['protected_paths:\n  - db/migrations\u00a0\n', 'protected_paths: [db/migrations]'],
  ['merge: auto\u00a0\u00a0 \nsubmodules: false\u202f', 'merge: auto\nsubmodules: false'],
  ['---\nmerge: auto\n---\n', 'merge: auto'],
  ['---\n# Ours\n---\nmerge: auto\n...\n', 'merge: auto'],
  [`verify:\n  - grep -v "it's “so”" a #1 check`, `verify: ['grep -v "it''s “so”" a']`],
  ['verify: ["grep \\\\bonly src"]', "verify: ['grep \\bonly src']"],
  ['# Nothing yet\n', ''],
  ['# Caf\ufffd\nmerge: auto', 'merge: auto'],
  ['verify:\n  - npm test\n    --silent &&\n    make\n', 'verify: [npm test --silent && make]'],
  ['verify:\n  - >-\n    npm run\n    lint\n', 'verify: [npm run lint]'],
  ['instructions: “Be brief”, and\n  - never\u00a0guess', 'instructions: "“Be brief”, and - never\u00a0guess"'],
])('the policy %j is the same as %j', (text, clean) => {
  expect(policy(text)).toEqual({ value: policy(clean).value });
});

test('what is in straight quotes stays as it is', () => {
  const { value } = policy(
    `verify: ["! grep -r '\u00a0' src", 'test (a, b)']\nprotected_paths: ['*.{a,b}', '\\[id\\].ts']`,
  );
  expect(value.verify).toEqual(["! grep -r '\u00a0' src", 'test (a, b)']);
  expect(value.protected_paths).toEqual(['*.{a,b}', '\\[id\\].ts']);
});

test.each([
  ['protected_paths:\n  - a\n  - db\\migrations', 3, 'write folders with /'],
  ['protected_paths:\n  - "db\\migrations"', 2, 'use single quotes, and write folders with /'],
  ['protected_paths:\n  - “db/migrations”', 2, 'use straight quotes'],
  ['protected_paths:\n  - a, b', 2, 'an entry of its own'],
  ['protected_paths:\n  - a,b', 2, 'an entry of its own'],
  ['protected_paths: [a,\u00a0b]', 1, 'special space (U+00A0)'],
  ['protected_paths: ["db\u200b"]', 1, 'invisible character (U+200B)'],
  ['protected_paths:\n  - db\u00a0# schema', 2, 'special space'],
  ['protected_paths:\n  - *.lock', 2, 'put quotes around a value that starts with *'],
  ['protected_paths: [../db]', 1, "from the repository's root"],
  ['protected_paths: [a\n  b]', 1, 'put a comma between them'],
  ['route:\n  paths: [db\\schema]', 2, 'write folders with /'],
  ['required_checks: [‘build’]', 1, 'use straight quotes'],
  ['required_checks: [test (ubuntu, 22), lint]', 1, 'a comma ends the entry'],
  ['required_checks: [3.10]', 1, 'expected text; put quotes around it'],
  [`verify: [sed -n '1,5p' a]`, 1, 'a comma ends the entry'],
  ['verify:\n  - npm test\n    - npm run lint', 2, 'indented too far'],
  ['verify:\n  - npm test\n    npm run lint', 2, 'start each with "- "'],
  ['verify:\n  - run: a\n      - run: b', 2, 'indented too far'],
  ['verify:\n\u00a0\u00a0- npm test', 2, 'special space'],
  ['verify:\n  - npm\u00a0test', 2, 'special space'],
  ['verify:\n\t- npm test', 2, 'indented with a tab'],
  ['verify:\n  - a\n  -\n', 3, 'verify.1'],
  ['verify: [caf\ufffd]', 1, 'save the file as UTF-8'],
  ['route: { max_lines: 1.000 }', 1, 'for thousands, write 1000'],
  ['route: { max_lines: 1,000 }', 1, 'a comma ends the number'],
  ['route:\n  labels:\n    - big, risky', 3, 'an entry of its own'],
  ['protected_paths: ["db\\tests"]', 1, 'its folders with /'],
  ['protected_paths:\n  - |\n    a\n    b', 2, 'holds a line break'],
  ['protected_paths: [db\\übung]', 1, 'write folders with /'],
  ['protected_paths: [a，b]', 1, 'an entry of its own'],
  ['protected_paths: ["{a,b},{c,d}"]', 1, 'an entry of its own'],
  ['protected_paths: [db\u200d]', 1, 'invisible character (U+200D)'],
  ['protected_paths: [~/shop/db]', 1, "from the repository's root"],
  ['protected_paths: [^db/.*]', 1, 'not a regular expression'],
  ['verify:\n  - npm test\n    -\tnpm run lint', 2, 'indented too far'],
  ['verify:\n  - run: npm test\n      npm run lint', 2, 'put && between two'],
  ['verify:\n  - npm test \\\n    --silent', 2, 'would keep the \\'],
  ['verify: [pytest -k “not slow”]', 1, 'use straight quotes'],
  ['verify: [prettier –check .]', 1, 'plain hyphens'],
  ['verify: ["! grep \\bonly src"]', 1, 'use single quotes'],
  ['verify:\n  - grep "a #b" c', 2, 'would be a comment'],
  ['instructions: Follow #12, and add no package', 1, 'would be a comment'],
  ['merge: true', 1, 'merge: expected one of manual, auto'],
  ['merge: yes', 1, 'merge: expected one of manual, auto'],
  ['merge:auto', 1, 'with a space after the colon'],
  ['merge: auto\nmerge: manual', 2, 'given twice'],
  ['merge: auto\n---\nverify: [a]', 2, 'a second document starts here'],
  ['```yaml\nmerge: auto\n```', 1, 'belong to Markdown'],
  [Buffer.from('\ufeffmerge: auto', 'utf16le').toString(), 1, 'is saved as UTF-16'],
])('the policy %j is refused at line %i', (text, line, cause) => {
  const [problem] = policy(text).problems;
  expect(problem).toMatch(new RegExp(`^p.yaml:${line}: `));
  expect(problem).toContain(cause);
});

test.each([
  [
    'budget:\n  tokens_per_day: 100.000',
    3,
    'budget.tokens_per_day: 100.000 is read as 100; for thousands, write 100000',
  ],
  ['budget:\n  tokens_per_day: 100,000', 3, 'expected a whole number'],
  ['discovery: { every: 1.500s }', 2, 'no separator for thousands'],
  ['data_dir: $HOME/control', 2, 'data_dir: Control does not expand $HOME; write the value out, with ~/'],
  ["store: { path: '%APPDATA%/store' }", 2, 'does not expand %APPDATA%'],
  ['data_dir: $(pwd)/control', 2, 'does not expand $(pwd)'],
  ['data_dir: /home/$user/control', 2, 'does not expand $user'],
  ['store: { path: s3://acme/control }', 2, 'a bucket goes in store.s3'],
  ['retention: { files: 6M }', 2, 'no unit for months'],
  ['sandbox:\n  read_paths:\n    - /opt/a, /opt/b', 4, 'an entry of its own'],
  ['data_dir: ~ada/control', 2, 'does not expand ~ada'],
  ['sandbox:\n  env:\n    PATH: /opt/bin:$PATH', 4, 'put it in single quotes'],
  [`sandbox:\n  env:\n    NPM_TOKEN: $\{{ secrets.NPM }}`, 4, 'does not expand'],
])('the configuration %j is refused at line %i', (text, line, cause) => {
  const [problem] = config(REPOS + text).problems;
  expect(problem).toMatch(new RegExp(`^c.yaml:${line}: `));
  expect(problem).toContain(cause);
});

test('a name from a git remote, a price with three decimals and a quoted variable are taken', () => {
  const text = `repos: [acme/shop.git]
prices: { m: { input: 1.875, output: 3.125 } }
sandbox: { env: { A: '$HOME', B: 1.000 } }`;
  expect(config(text).value).toMatchObject({
    repos: ['acme/shop'],
    prices: { m: { input: 1.875, output: 3.125 } },
    sandbox: { env: { A: '$HOME', B: '1.000' } },
  });
});

test("a graph's patterns get the same care", () => {
  const node = '{ id: a, role: builder, objective: Do it, read: [db\\migrations] }';
  expect(parseGraphBlock(`\`\`\`control-graph\nnodes: [${node}]\n\`\`\``).problems[0]).toContain(
    'write folders with /',
  );
});

test('what a node is prohibited from is prose, not a pattern', () => {
  const node = "{ id: a, role: builder, objective: Do it, prohibited: ['Do not deploy, or send mail'] }";
  const { value } = parseGraphBlock(`\`\`\`control-graph\nnodes: [${node}]\n\`\`\``);
  expect(value.draft.nodes[0].prohibited).toEqual(['Do not deploy, or send mail']);
});

test('doctor points out the protected paths that match no file', () => {
  const files = [{ path: 'db/migrations/1.sql' }, { path: 'web/yarn.lock' }, { path: 'app/(admin)/page.tsx' }];
  const review = (patterns) => reviewProtectedPaths(policy(`protected_paths: ${patterns}`).value, files);
  expect(review("[db/migrations, '*.lock', db/migration]")).toMatchObject({
    status: 'warn',
    detail: 'No file matches "*.lock", "db/migration"',
  });
  expect(review("[db, '**/*.lock']")).toMatchObject({ status: 'ok' });
  expect(review("['app/(admin)', 'app/(admin)/*.tsx', 'app/*/@(page|layout).tsx']")).toMatchObject({ status: 'ok' });
  expect(review('[]')).toBeUndefined();
});
