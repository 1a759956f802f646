import { generateKeyPairSync } from 'node:crypto';
import { once } from 'es-toolkit';
import { appManifest } from '../../adapters/github/app-manifest.ts';
import { createGitHub } from '../../adapters/github/client.ts';
import { Redactor } from '../../core/redactor.ts';
import { REPO } from './setting.ts';

const keys = once(() => generateKeyPairSync('rsa', { modulusLength: 2048 }));

/** What `init --app` asks GitHub for. */
export function manifestFor({ url }) {
  return appManifest({ apiUrl: url, owner: 'acme', webhookUrl: `${url}/webhooks/github` }, url);
}

/** Installs the App that `init` makes, and returns its credentials. */
export function installApp(github, { id = 7, ...options } = {}) {
  const { publicKey, privateKey } = keys();
  github.addApp({ id, slug: `control-${id}`, publicKey, manifest: manifestFor(github), ...options });
  return { appId: id, privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }) };
}

/** The client of a Control that has just started. */
export function serviceClient({ url }, credentials, redactor = new Redactor()) {
  const documents = new Map();
  const store = {
    readDocument: async (key) => documents.get(key),
    swapDocument: async (key, _version, text) => Boolean(documents.set(key, { text })),
  };
  return createGitHub({ apiUrl: url, credentials, redactor, store, onLimit() {} })(REPO, {});
}
