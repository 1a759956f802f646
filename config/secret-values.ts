import { loginOf, PROXY_VARIABLES, parseProxy } from './proxy.ts';

const SECRET_WORD = /(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)$/;
const SECRET_KEY = /(^|_)(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER|DEPLOY|LICENSE|SSH)_KEYS?(_|$)/;
const SECRET_LAST_WORD = /^(KEY|AUTH|PASS|PAT|PWD|JWT|IDENT|AUTHORIZATION)$/;
const ORDINARY_KEY = /(^|_)(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION|PRIMARY|IDEMPOTENCY)_KEY$/;
/** As in TOKEN_URL, the variable says something about a secret and does not hold it. */
const DESCRIBES =
  /^(FILE|PATH|DIR|UR[LI]|ENDPOINT|HOST|NAME|USER(NAME)?|ID|TYPE|MODE|HEADER|LIMIT|LENGTH|TTL|EXPIRY|BACKEND|PROVIDER|HELPER|STORE|ALGORITHM|HASHER|ISSUER|AUDIENCE|ENV|REGION)$/;
const PATH = /^(~|\.\.?|\/(etc|home|opt|root|run|srv|tmp|usr|var|workspace|mnt))\//;
/** Such as a test database's password. Hiding these would garble logs, and refuse every change that has the word. */
const ORDINARY_VALUE =
  /^(postgres(ql)?|password|changeme|disabled|required|optional|localhost|development|production|undefined)$/i;

/** The values whose names mark them as secrets, and the password of any URL. */
export function secretsAmong(variables: Record<string, string>): string[] {
  return Object.entries(variables)
    .flatMap(([name, value]) => [
      // A key is matched line by line, so that another line ending does not hide it.
      ...(marksSecret(name) && !PATH.test(value) ? value.split(/\r?\n/).map((line) => line.trim()) : []),
      ...value.split(/[\s,]+/).flatMap((word) => passwordsIn(URL.parse(word))),
    ])
    .filter((value) => !ORDINARY_VALUE.test(value));
}

/** Of those that are written out. */
export function secretsInHeaders(headers: Record<string, unknown> = {}): string[] {
  const written = Object.entries(headers).flatMap(([name, value]) =>
    typeof value === 'string' ? [[name.replaceAll('-', '_'), value]] : [],
  );
  return secretsAmong(Object.fromEntries(written)).map(withoutScheme);
}

/** Such as `Bearer`. */
export function withoutScheme(header: string): string {
  return header.replace(/^\w+ /, '');
}

export function proxyPasswords(env: NodeJS.ProcessEnv): string[] {
  return PROXY_VARIABLES.flatMap((name) => passwordsIn(parseProxy(env[name] ?? '')));
}

/** The user name and password as Basic authentication sends them. */
export function basicCredentials(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

function marksSecret(name: string): boolean {
  const upper = name.toUpperCase();
  const words = upper.split('_').filter((word) => /\D/.test(word));
  const last = words.at(-1) ?? '';
  if (DESCRIBES.test(last) || ORDINARY_KEY.test(upper)) return false;
  return SECRET_LAST_WORD.test(last) || SECRET_KEY.test(upper) || words.some((word) => SECRET_WORD.test(word));
}

function passwordsIn(url: URL | null): string[] {
  if (!url?.password) return [];
  const login = loginOf(url);
  return [url.password, ...(login ? [login.password, basicCredentials(login.username, login.password)] : [])];
}
