import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { controlSchema } from '../config/control-schema.ts';
import { policySchema } from '../config/policy.ts';
import { parseYaml } from '../config/yaml-file.ts';

const INDEX = 'docs/README.md';
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs', { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'));

const read = (page) => readFileSync(page, 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, captured]) => captured);
const prose = (page) => read(page).replace(/^(`{3,}).*?^\1$/gms, '');
const examples = (page) => captures(read(page), /^```yaml\n(.*?)^```/gms);

/** The dotted paths of a schema's values, with NAME for a key that the user chooses. */
function keysOf({ def }, path = []) {
  if (def.shape) return Object.entries(def.shape).flatMap(([key, value]) => keysOf(value, [...path, key]));
  if (def.type === 'pipe') return keysOf(def.in.def.type === 'transform' ? def.out : def.in, path);
  if (def.innerType) return keysOf(def.innerType, path);
  const entries = def.valueType ? keysOf(def.valueType, [...path, 'NAME']) : [];
  return entries.length > 1 ? entries : [path.join('.')];
}

function anchorsOf(page) {
  return captures(prose(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/** The keys in the first column of the tables under "Keys". One row may have several. */
function documentedKeys(page) {
  const section = read(page)
    .split(/^## /m)
    .find((text) => text.startsWith('Keys\n'));
  return captures(section, /^\|([^|]*)\|/gm).flatMap((cell) => captures(cell, /`([\w.]+)`/g));
}

test.each([
  ['docs/reference/configuration.md', controlSchema],
  ['docs/reference/policy.md', policySchema],
])('%s has a row for every key, and for no other', (page, schema) => {
  const rows = documentedKeys(page);
  const keys = keysOf(schema);
  expect(rows).not.toEqual([]);
  expect(keys.filter((key) => !rows.includes(key))).toEqual([]);
  expect(rows.filter((row) => !keys.some((key) => `${key}.`.startsWith(`${row}.`)))).toEqual([]);
});

// The providers' page also shows a manifest and a report, and has a test of its own.
const WITH_EXAMPLES = PAGES.filter((page) => examples(page).length > 0 && page !== 'docs/recipes/providers.md');

test.each(WITH_EXAMPLES)('every example in %s is a valid policy or configuration', (page) => {
  const loads = (text, schema) => 'value' in parseYaml(page, text, schema);
  const withRepos = (text) => (/^repos:/m.test(text) ? text : `repos: [acme/shop]\n${text}`);
  const isValid = (text) => loads(text, policySchema) || loads(withRepos(text), controlSchema);
  expect(examples(page).filter((text) => !isValid(text))).toEqual([]);
});

test("the recipe's provider passes a request on, and fails when it is rejected", async () => {
  const requests = [];
  const service = createServer(({ url, headers }, response) => {
    requests.push([url, headers.authorization, headers['idempotency-key']]);
    response.writeHead(url === '/staging' ? 200 : 403).end();
  }).listen(0, '127.0.0.1');
  await once(service, 'listening');
  const [example] = captures(read('docs/recipes/providers.md'), /^```js\n(.*?)^```/gms);
  const script = example.replace('https://deploy.acme.example', `http://127.0.0.1:${service.address().port}`);
  const call = (scope) =>
    execa(process.execPath, ['--eval', script], {
      input: JSON.stringify({ scope, objective: 'Deploy it', idempotencyKey: 'k1' }),
      env: { DEPLOY_TOKEN: 'made-up' },
      extendEnv: false,
    });
  try {
    expect(JSON.parse((await call('staging')).stdout)).toEqual({ summary: 'Deployed to staging.' });
    expect(requests).toEqual([['/staging', 'Bearer made-up', 'k1']]);
    await expect(call('production')).rejects.toMatchObject({ exitCode: 1, stderr: expect.stringContaining('403') });
  } finally {
    service.close();
  }
});

test.each(PAGES)('the relative links in %s resolve', (page) => {
  const broken = captures(prose(page), /\]\((?!\w+:)([^)\s]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the index links to every page of the manual', () => {
  const pages = PAGES.filter((page) => page.startsWith('docs/') && page !== INDEX);
  expect(pages.filter((page) => !read(INDEX).includes(`](${relative('docs', page)})`))).toEqual([]);
});
