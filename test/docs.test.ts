import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { controlSchema } from '../config/control-schema.ts';
import { parsePolicy, policySchema } from '../config/policy.ts';
import { parseYaml } from '../config/yaml-file.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs', { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'));

const read = (page) => readFileSync(page, 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, captured]) => captured);
const prose = (page) => read(page).replace(/^```.*?^```/gms, '');

/** The dotted paths of a schema's values, with NAME for a key that the user chooses. */
function keysOf({ def }, path = []) {
  if (def.shape) return Object.entries(def.shape).flatMap(([key, value]) => keysOf(value, [...path, key]));
  if (def.type === 'pipe') return keysOf(def.in.def.type === 'transform' ? def.out : def.in, path);
  if (def.innerType) return keysOf(def.innerType, path);
  const entries = def.valueType ? keysOf(def.valueType, [...path, 'NAME']) : [];
  return entries.length > 1 ? entries : [path.join('.')];
}

function sectionOn(file) {
  return read('docs/reference/configuration.md')
    .split(/^## /m)
    .find((section) => section.startsWith(`\`${file}\``));
}

function anchorsOf(page) {
  return captures(prose(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each([
  ['control.yaml', controlSchema],
  ['.github/control.yaml', policySchema],
])('the manual has a row for every key of %s, and for no other', (file, schema) => {
  const rows = captures(sectionOn(file), /^\| `([\w.]+)` +\|/gm);
  const keys = keysOf(schema);
  expect(rows).not.toEqual([]);
  expect(keys.filter((key) => !rows.includes(key))).toEqual([]);
  expect(rows.filter((row) => !keys.some((key) => `${key}.`.startsWith(`${row}.`)))).toEqual([]);
});

test("the manual's examples are valid", () => {
  const example = (text) => captures(text, /^```yaml\n(.*?)^```/gms)[0];
  expect(parseYaml('example', example(sectionOn('control.yaml')), controlSchema)).toHaveProperty('value.repos');
  expect(parsePolicy(example(read('README.md')))).toHaveProperty('value.verify', ['npm test']);
});

test.each(PAGES)('the relative links in %s resolve', (page) => {
  const broken = captures(prose(page), /\]\((?!\w+:)([^)\s]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(PAGES.filter((page) => page !== 'README.md' && !read('README.md').includes(`](${page})`))).toEqual([]);
});
