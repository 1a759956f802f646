import { once } from 'node:events';
import { createServer } from 'node:https';
import { useFirstRun } from '../first-run/setting.ts';
import { companyCertificate, PROXY_PASSWORD, startProxy, startTlsFront } from '../support/company.ts';

const the = useFirstRun();
const opened = [];
const closing = (thing) => opened[opened.push(thing) - 1];
const company = {};

beforeAll(async () => {
  await the.addRepository('acme/shop', { '.github/control.yaml': 'verify: ["true"]' });
  const tls = await companyCertificate('github.test', 'model.test', 'control.test');
  const outside = async (name, url) => `https://${name}:${closing(await startTlsFront(tls, new URL(url).port)).port}`;
  const env = {
    GITHUB_API_URL: await outside('github.test', the.github.url),
    OPENAI_BASE_URL: `${await outside('model.test', the.model.url)}/v1`,
  };
  const proxy = closing(await startProxy());
  Object.assign(company, { tls, proxy, env: { ...env, ...proxy.env } });
});
beforeEach(() => the.shell.write('company.pem', company.tls.authority));
afterAll(() => Promise.all(opened.map((each) => each.close())));

function configure(more) {
  const openai = { url: company.env.OPENAI_BASE_URL, api: 'openai-responses', key_env: 'OPENAI_API_KEY' };
  const github = { api_url: company.env.GITHUB_API_URL };
  return the.configure({ repos: ['acme/shop'], github, endpoints: { openai }, ...more });
}

test('init takes the authority from --ca-file, and later from the file that it wrote', async () => {
  expect(await the.run(['init', '--repo', 'acme/shop', '--ca-file', 'company.pem'], company.env)).toMatchObject({
    code: 0,
  });
  expect(the.read('control.yaml')).toMatch(/^ca_file: .*company\.pem$/m);
  expect(await the.run(['init'], company.env)).toMatchObject({ code: 0 });
});

test('doctor names an unknown authority, and passes with ca_file', async () => {
  await configure({});
  const { found, failed } = await the.doctor(company.env);
  expect(failed).toHaveLength(2);
  for (const name of failed) expect(found[name]).toContain('Set ca_file');

  await configure({ ca_file: 'company.pem' });
  expect((await the.doctor(company.env)).failed).toEqual([]);
});

test("doctor names the proxy's refusal, and shows no password", async () => {
  await configure({ ca_file: 'company.pem' });
  const HTTPS_PROXY = `http://stranger:${encodeURIComponent(PROXY_PASSWORD)}@${company.proxy.host}`;
  const { found, failed, output } = await the.doctor({ ...company.env, HTTPS_PROXY });
  expect(failed).toHaveLength(2);
  for (const name of failed) expect(found[name]).toMatch(/proxy.*407/i);
  expect(output).not.toContain('pr0xy');
});

test.each([
  ['lost.pem', 'Cannot read ca_file'],
  ['control.yaml', 'does not hold certificates'],
])('ca_file: %s is refused', async (ca_file, words) => {
  await configure({ ca_file });
  expect(await the.doctor(company.env)).toMatchObject({ code: 2, output: expect.stringContaining(words) });
});

test('a command reaches a distant Control through the proxy', async () => {
  const api = createServer(company.tls, (_request, response) => response.writeHead(401).end('{"error":"Who is it?"}'));
  await once(closing(api).listen(0, '127.0.0.1'), 'listening');
  await configure({ ca_file: 'company.pem' });
  const env = { ...company.env, CONTROL_API_URL: `https://control.test:${api.address().port}`, CONTROL_API_TOKEN: 'a' };
  expect((await the.run(['--config', 'control.yaml', 'status'], env)).stderr).toContain('Who is it?');
});
