import { controlSchema } from '../../config/control-schema.ts';
import { proxyFor } from '../../config/proxy.ts';
import { Secrets } from '../../config/secrets.ts';
import { parseYaml } from '../../config/yaml-file.ts';

const secretsOf = (config, env = {}) => new Secrets(controlSchema.parse({ repos: ['acme/shop'], ...config }), env);

describe('the proxy variables', () => {
  const proxied = (url, env) => proxyFor(new URL(url), { HTTPS_PROXY: 'http://proxy:3128', ...env })?.host;

  test('each scheme has its own, in either case, and the scheme of the proxy may be left out', () => {
    expect(proxied('https://a.example')).toBe('proxy:3128');
    expect(proxied('https://a.example', { https_proxy: 'lower:1' })).toBe('lower:1');
    expect(proxied('http://a.example')).toBeUndefined();
    expect(proxied('http://a.example', { HTTP_PROXY: 'plain:2' })).toBe('plain:2');
  });

  test.each([
    ['', ['localhost', '127.0.0.1:7233', '127.8.0.1', '[::1]'], ['10.0.0.1', 'localhost.example']],
    ['corp.example', ['corp.example', 'git.CORP.example.'], ['notcorp.example', 'corp.example.org']],
    ['a.example, .corp.example *.lab', ['corp.example', 'x.corp.example', 'x.lab'], ['b.example']],
    ['corp.example:8443', ['corp.example:8443'], ['corp.example']],
    ['10.0.0.0/8,fd00::/8,[2001:db8::1]:443', ['10.1.2.3', '[fd00::5]', '[2001:db8::1]'], ['11.0.0.1', '[fe00::1]']],
    ['0.1,10.0.0.0/99,10.0.0.0/x', [], ['10.0.0.1']],
    ['a,*', ['anything.example'], []],
  ])('NO_PROXY=%s', (list, direct, through) => {
    for (const name of ['NO_PROXY', 'no_proxy']) {
      expect([...direct, ...through].filter((host) => proxied(`https://${host}`, { [name]: list }))).toEqual(through);
    }
  });

  test.each(['ftp://proxy', 'http://me:hunter#2@proxy:1', 'http://me:12/hunter@proxy', 'http://me:hunter%@proxy'])(
    '%s is refused without being quoted',
    (HTTPS_PROXY) => {
      expect(() => proxied('https://a.example', { HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not the URL(?!.*hunter)/);
    },
  );

  test('the password is a secret in each of its forms', () => {
    expect(secretsOf({}, { https_proxy: 'me:long%40password@proxy:1' }).all()).toEqual([
      'long%40password',
      'long@password',
      btoa('me:long@password'),
    ]);
  });
});

describe('sandbox.env', () => {
  const found = (env) => secretsOf({ sandbox: { env } }).all();

  test.each([
    ...['NPM_TOKEN', 'NODE_AUTH_TOKEN', 'npm_config__authToken', 'NPM_CONFIG__AUTH', 'PGPASSWORD', 'DB_PASS'],
    ...['AWS_SECRET_ACCESS_KEY', 'STRIPE_KEY', 'API_KEY_2', 'SECRET_KEY_BASE', 'POETRY_PYPI_TOKEN_CORP', 'GH_PAT'],
    ...['API_KEY_STAGING', 'SSH_PRIVATE_KEY_BASE64', 'MAPS_API_KEYS', 'APP_SECRETS', 'HTTP_AUTHORIZATION'],
  ])('%s holds a secret', (name) => {
    expect(found({ [name]: '/k3Yx9+Zq/81mm' })).toEqual(['/k3Yx9+Zq/81mm']);
  });

  test('ordinary values are left alone', () => {
    const ordinary = {
      TOKENIZERS_PARALLELISM: 'sometimes',
      MAX_TOKENS: 100000000,
      TOKEN_URL: 'https://login.example.com/token',
      PASSWORD_FILE: 'secrets/password',
      GOOGLE_APPLICATION_CREDENTIALS: '/opt/keys/test.json',
      CACHE_KEY: 'linux-node-24',
      AWS_ACCESS_KEY_ID: 'not-the-secret-half',
      GIT_AUTHOR_NAME: 'Somebody Else',
      PYTHON_KEYRING_BACKEND: 'keyring.backends.null.Keyring',
      POSTGRES_PASSWORD: 'postgres',
      PYTHONPATH: 'src/python',
    };
    expect(found(ordinary)).toEqual([]);
  });

  test('of a URL only the password is a secret, and a key is one line by line', () => {
    const key = '-----BEGIN KEY-----\nfirst-line\r\nsecond-line\n-----END KEY-----\n';
    const all = found({ PIP_INDEX_URL: 'https://me:pip-password@pypi.example.com/simple', DEPLOY_KEY: key });
    expect(new Set(all)).toEqual(new Set(['pip-password', btoa('me:pip-password'), 'first-line', 'second-line']));
  });
});

describe('registries', () => {
  const company = { url: 'https://npm.example.com/', token_env: 'NPM_TOKEN' };

  test('a token is sent as a bearer, or with a user name as Basic, and is a secret either way', () => {
    const registries = { company, pypi: { ...company, url: 'https://pypi.example.com', username: 'me' } };
    const secrets = secretsOf({ registries }, { NPM_TOKEN: 'the-token\n' });
    expect(secrets.registries()).toMatchObject({
      company: { authorization: 'Bearer the-token' },
      pypi: { authorization: `Basic ${btoa('me:the-token')}` },
    });
    expect(new Set(secrets.all())).toEqual(new Set(['the-token', btoa('me:the-token')]));
  });

  test.each([{ NPM_TOKEN: 'the-token' }, { PIP_INDEX_URL: 'https://me:the-token@npm.example.com' }])(
    'a token that sandbox.env has too is refused: %j',
    (env) => {
      const secrets = secretsOf({ registries: { company }, sandbox: { env } }, { NPM_TOKEN: 'the-token' });
      expect(() => secrets.registries()).toThrow(
        `sandbox.env.${Object.keys(env)} holds the token of registries.company`,
      );
    },
  );

  test('a missing or broken token is named', () => {
    const read = (env) => () => secretsOf({ registries: { company } }, env).registries();
    expect(read({})).toThrow('registries.company has no token: set NPM_TOKEN in the environment.');
    expect(read({ NPM_TOKEN: 'two\nlines' })).toThrow('NPM_TOKEN must hold the token alone');
  });

  test.each([
    ['a: { url: "https://x" }', 'give one of token_env and token_file'],
    ['a: { url: npm.example.com, token_env: T }', 'expected an http or https URL'],
    ['a: { url: "https://me:pw@x", token_env: T }', 'must not hold a user name'],
    ['a: { url: "https://x", token_env: T, repos: [acme/shpo] }', 'acme/shpo is not among repos'],
    ['a: { url: "https://x", token_env: T }, b: { url: "https://x/", token_env: U }', 'a has this URL too'],
  ])('%s is refused', (entries, problem) => {
    const { problems } = parseYaml('control.yaml', `repos: [acme/shop]\nregistries: { ${entries} }`, controlSchema);
    expect(problems).toEqual([expect.stringContaining(problem)]);
  });
});
