import { hash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setDefaultCACertificates } from 'node:tls';
import { setGlobalDispatcher } from 'undici';
import writeFileAtomic from 'write-file-atomic';
import { namedProxy } from '../../config/proxy.ts';
import { asBundle, readCaFile, trustedCertificates } from './certificates.ts';
import { createDispatcher } from './dispatcher.ts';

/** Makes this process and its git trust `caFile` beside the system's roots, and `fetch` follow the proxy variables. */
export async function configureNetwork(caFile: string | undefined): Promise<void> {
  const proxies = [namedProxy('https'), namedProxy('http')];
  const certificates = trustedCertificates(caFile ? readCaFile(caFile) : []);
  setDefaultCACertificates(certificates);
  if (proxies.some(Boolean)) setGlobalDispatcher(createDispatcher());
  if (!caFile) return;
  // git and git-lfs take one file, in place of the system's.
  const bundle = await cachedBundle(asBundle(certificates));
  Object.assign(process.env, { GIT_SSL_CAINFO: bundle, GIT_PROXY_SSL_CAINFO: bundle });
}

async function cachedBundle(text: string): Promise<string> {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'agent-control', 'certificates');
  const file = join(folder, `${hash('sha256', text)}.pem`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, text);
  return file;
}
