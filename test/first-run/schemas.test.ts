import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { parse } from 'yaml';
import { controlSchema } from '../../config/control-schema.ts';
import { jsonSchemas } from '../../config/json-schemas.ts';
import { policySchema } from '../../config/policy.ts';
import { parseYaml } from '../../config/yaml-file.ts';

const shipped = (name) => JSON.parse(readFileSync(`schemas/${name}`, 'utf8'));
const ajv = addFormats(new Ajv({ allowUnionTypes: true }));
const FILES = {
  control: { zod: controlSchema, validate: ajv.compile(shipped('control.schema.json')) },
  policy: { zod: policySchema, validate: ajv.compile(shipped('policy.schema.json')) },
};

function verdicts(file, source) {
  const { zod, validate } = FILES[file];
  return { control: 'value' in parseYaml(file, source, zod), editor: validate(parse(source)) };
}

test('schemas/ is current; if not, run scripts/write-schemas', () => {
  expect(Object.fromEntries(readdirSync('schemas').map((name) => [name, shipped(name)]))).toEqual(jsonSchemas());
});

test("every example in the manual that Control loads passes its file's schema", () => {
  const pages = ['README.md', ...readdirSync('docs', { recursive: true }).map((name) => `docs/${name}`)].filter(
    (page) => /\.md$/.test(page),
  );
  const examples = pages.flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)]);
  const sources = examples.map(([, source]) => source);
  // Many examples show one section alone.
  const whole = sources.map((source) => (/^repos:/m.test(source) ? source : `repos: [acme/shop]\n${source}`));
  for (const [file, candidates] of Object.entries({ control: whole, policy: sources })) {
    const loading = candidates.filter((source) => 'value' in parseYaml(file, source, FILES[file].zod));
    expect(loading).not.toEqual([]);
    expect(loading.filter((source) => !verdicts(file, source).editor)).toEqual([]);
  }
});

test.each([
  ['control', 'repos: [a/b]'],
  ['control', 'repos: [a/b]\nlimits:\nsandbox:\n  driver:'],
  ['control', 'repos: [a/b]\ntemporal: { address: t.example, tls: true }'],
  ['control', 'repos: [a/b]\ntemporal: { address: t.example, tls: { ca_file: ca.pem } }'],
  ['control', 'repos: [a/b]\nbudget: { session_time: 1.5h }\nsandbox: { env: { DEBUG: 1 } }'],
  ['policy', '{}'],
  ['policy', 'setup:\nverify: [npm test]\nmerge: auto'],
])('Control and the schema both accept the %s file %j', (file, source) => {
  expect(verdicts(file, source)).toEqual({ control: true, editor: true });
});

test.each([
  ['control', 'limits: { sessions: 2 }'],
  ['control', 'repos:'],
  ['control', 'repos: [shop]'],
  ['control', 'repos: [a/b]\nlimit: { sessions: 2 }'],
  ['control', 'repos: [a/b]\nlimits: { sessions: 0 }'],
  ['control', 'repos: [a/b]\nlimits: true'],
  ['control', 'repos: [a/b]\nbudget: { session_time: soon }'],
  ['control', 'repos: [a/b]\ngithub: { api_url: "ftp://example.com" }'],
  ['control', 'repos: [a/b]\nagents: { a: { kind: other, model: m } }'],
  ['control', 'repos: [a/b]\nagents: { a: { kind: pi } }'],
  ['control', 'repos: [a/b]\nsandbox: { allow_hosts: ["https://example.com"] }'],
  ['policy', 'verify: npm test'],
  ['policy', 'merge: sometimes'],
  ['policy', 'checks: [ci]'],
])('Control and the schema both refuse the %s file %j', (file, source) => {
  expect(verdicts(file, source)).toEqual({ control: false, editor: false });
});
