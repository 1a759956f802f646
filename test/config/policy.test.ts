import { parsePolicy } from '../../config/policy.ts';

test('a check is text, or a command with the paths that call for it, in any letter case', () => {
  const { value } = parsePolicy(`verify:
  - npm run lint
  - { Run: npm test -w api, Paths: [api/**, '**/*.{ts,tsx}', '{a/**,b}'] }
  - run: make
    paths:
services:
  DB: { run: postgres, ready: pg_isready }`);
  expect(value.verify).toEqual([
    'npm run lint',
    { run: 'npm test -w api', paths: ['api/**', '**/*.{ts,tsx}', '{a/**,b}'] },
    { run: 'make' },
  ]);
  expect(value).toMatchObject({ services: { db: { timeout: 120_000 } }, submodules: true });
});

test.each([
  ['verify: [{ run: a, path: [api] }]', 'verify.0.path: unknown key; the keys here are run, paths'],
  ['verify: [{ paths: [api] }]', 'verify.0.run: expected a command'],
  ['verify: [{ run: a, paths: api }]', 'verify.0.paths: expected a list of path patterns'],
  ['verify: [{ run: a, paths: [] }]', 'verify.0.paths: must not be empty'],
  ["verify: [{ run: a, paths: ['!docs/**'] }]", 'cannot be negated'],
  ['verify: [{ run: a, paths: [api\\src] }]', 'write folders with /'],
  ['verify: [{ run: a, paths: [“api”] }]', 'use straight quotes'],
  ["verify: [{ run: a, paths: ['api, web'] }]", 'an entry of its own'],
  ['verify: [{ run: a, paths: [api/**.ts] }]', '** stands for whole folders'],
  ['verify: [true]', 'verify.0: expected a command as text; put quotes around it'],
  ['verify:\n  - echo done: yes', 'verify.0: expected a command as text; put quotes around it'],
  ['install: npm ci', 'install: expected a list of commands'],
  ['install_inputs: package.json', 'install_inputs: expected a list'],
  ['services: { db: { ready: pg_isready } }', 'services.db.run: expected a command'],
  ['submodules: recursive', 'submodules: expected true or false'],
])('%s is refused', (text, problem) => {
  expect(parsePolicy(text).problems).toContainEqual(expect.stringContaining(problem));
});
