import { setDefaultCACertificates } from 'node:tls';
import { setGlobalDispatcher } from 'undici';
import { namedProxy } from '../../config/proxy.ts';
import { cachedFile } from '../store/cached-file.ts';
import { asBundle, readCaFile, trustedCertificates } from './certificates.ts';
import { createDispatcher } from './dispatcher.ts';

/** Makes this process and its git trust `caFile` beside the system's roots, and `fetch` follow the proxy variables. */
export function configureNetwork(caFile: string | undefined): void {
  const proxies = [namedProxy('https'), namedProxy('http')];
  const certificates = trustedCertificates(caFile ? readCaFile(caFile) : []);
  setDefaultCACertificates(certificates);
  if (proxies.some(Boolean)) setGlobalDispatcher(createDispatcher());
  if (!caFile) return;
  // git and git-lfs take one file, in place of the system's.
  const bundle = cachedFile(asBundle(certificates), '.pem');
  Object.assign(process.env, { GIT_SSL_CAINFO: bundle, GIT_PROXY_SSL_CAINFO: bundle });
}
