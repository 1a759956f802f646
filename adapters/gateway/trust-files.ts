import { mkdtemp, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { asBundle, trustedCertificates, unknownToNode } from '../network/certificates.ts';
import { ALL_CERTIFICATES, EXTRA_CERTIFICATES } from '../sandbox/layout.ts';

/** Writes, into a new folder in `parent`, the root certificates that a sandbox trusts: Control's and the gateway's. */
export async function writeTrustFiles(parent: string, own: string | undefined): Promise<string> {
  const certificates = trustedCertificates(own ? [own] : []);
  const folder = await mkdtemp(resolve(parent, 'certificates-'));
  await writeFile(join(folder, ALL_CERTIFICATES), asBundle(certificates));
  await writeFile(join(folder, EXTRA_CERTIFICATES), asBundle(unknownToNode(certificates)));
  return folder;
}
