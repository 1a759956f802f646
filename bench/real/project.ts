// A web service on Fastify, with five Jest tests for each of its resources.
import { range } from 'es-toolkit';
import type { Script } from '../../simulator/model/scripted-model.ts';
import { CI } from '../fixtures.ts';
import { type Registry, TEST_RUN_PATH } from './registry.ts';

export const INSTALL = 'npm ci';
export const TEST = 'npm test';
export const DEPENDENCIES = [
  ...['fastify', '@fastify/rate-limit', '@fastify/static', '@modelcontextprotocol/sdk', '@octokit/rest'],
  ...['commander', 'execa', 'jest', 'yaml', 'zod'],
];
const KINDS = ['carts', 'coupons', 'customers', 'invoices', 'orders', 'products', 'refunds', 'reviews'];

const source = (name: string): string => `const { z } = require('zod');

const schema = z.object({ name: z.string().min(1), cents: z.int().nonnegative() });

module.exports = async (app) => {
  const items = [];
  app.get('/${name}', () => items);
  app.get('/${name}/:id', ({ params }, reply) => items[params.id] ?? reply.code(404).send());
  app.post('/${name}', ({ body }, reply) => {
    const { data } = schema.safeParse(body);
    return data ? reply.code(201).send({ id: items.push(data) - 1 }) : reply.code(400).send();
  });
};
`;

const tests = (name: string): string => `const fastify = require('fastify');

const item = { name: 'First', cents: 100 };
const post = (body) => app.inject({ method: 'POST', url: '/${name}', body });
let app;
beforeEach(async () => void (app = await fastify().register(require('../src/${name}.js'))));
afterEach(() => app.close());

test('starts empty', async () => expect((await app.inject('/${name}')).json()).toEqual([]));
test('adds one', async () => expect((await post(item)).statusCode).toBe(201));
test('refuses a negative price', async () => expect((await post({ ...item, cents: -1 })).statusCode).toBe(400));
test('has no such one', async () => expect((await app.inject('/${name}/7')).statusCode).toBe(404));
test('finds what was added', async () => {
  const { id } = (await post(item)).json();
  expect((await app.inject(\`/${name}/\${id}\`)).json()).toEqual(item);
});
`;

/** Each version of its API has every kind of resource. */
export function projectFiles({ host, packages }: Registry, versions: number): Record<string, string> {
  const resources = range(versions).flatMap((version) => KINDS.map((kind) => `v${version + 1}-${kind}`));
  const dependencies = Object.fromEntries(
    DEPENDENCIES.map((name) => [name, packages[`node_modules/${name}`]?.version]),
  );
  const root = { name: 'shop', version: '1.0.0', dependencies };
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  return {
    'package.json': json({
      ...root,
      scripts: { test: 'NODE_OPTIONS=--experimental-vm-modules jest' },
      jest: { globalSetup: './count-run.js' },
    }),
    'package-lock.json': json({ name: root.name, lockfileVersion: 3, packages: { '': root, ...packages } }),
    '.npmrc': `registry=http://${host}/\nupdate-notifier=false\n`,
    '.gitignore': 'node_modules\n',
    '.github/control.yaml': `install: [${INSTALL}]\nverify: [${TEST}]\nrequired_checks: [${CI}]\nmerge: auto\n`,
    'count-run.js': `module.exports = async () => (await fetch('http://${host}${TEST_RUN_PATH}')).text();\n`,
    ...Object.fromEntries(resources.map((name) => [`src/${name}.js`, source(name)])),
    ...Object.fromEntries(resources.map((name) => [`test/${name}.test.js`, tests(name)])),
  };
}

/** One edit in each turn. The agent does not run the tests itself, which would add equal time to both sides. */
export const editsEveryTurn: Script = ({ step, conversation, prompts }) =>
  step === 0
    ? { run: `echo 'exports.turn${prompts.length} = true;' >> src/part-${conversation}.js` }
    : { result: { status: 'done', summary: 'Added a part.', question: null } };
