import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { getCACertificates } from 'node:tls';
import { uniqBy } from 'es-toolkit';
import { messageOf, SetupError } from '../../core/errors.ts';

/** Debian's, Fedora's, SUSE's, and that of Alpine and macOS. A Node from conda takes its own for the system's. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The root certificates that this process trusts, the system's, and `more`. */
export function trustedCertificates(more: string[] = []): string[] {
  const { SSL_CERT_FILE, GIT_SSL_CAINFO } = process.env;
  const bundles = [SSL_CERT_FILE, GIT_SSL_CAINFO, SYSTEM_BUNDLES.find((file) => existsSync(file))];
  const system = [...new Set(bundles)].flatMap((file) =>
    file && existsSync(file) ? (readFileSync(file, 'latin1').match(PEM_CERTIFICATE) ?? []) : [],
  );
  return uniqBy([...more, ...system, ...getCACertificates()], withoutSpaces);
}

/** Those that Node does not bring itself. Older versions read each extra one at every start. */
export function unknownToNode(certificates: string[]): string[] {
  const bundled = new Set(getCACertificates('bundled').map(withoutSpaces));
  return certificates.filter((pem) => !bundled.has(withoutSpaces(pem)));
}

export function asBundle(certificates: string[]): string {
  return certificates.map((pem) => `${pem.trim()}\n`).join('');
}

/** Only the certificates are taken, so a key in the same file reaches no sandbox. */
export function readCaFile(file: string): string[] {
  let content: Buffer;
  try {
    content = readFileSync(file);
  } catch (error) {
    throw new SetupError(`Cannot read ca_file: ${messageOf(error)}`);
  }
  try {
    const found = content.toString('latin1').match(PEM_CERTIFICATE) ?? [content];
    return found.map((each) => new X509Certificate(each).toString());
  } catch {
    throw new SetupError(`ca_file: ${file} does not hold certificates in PEM or DER form, or one of them is damaged.`);
  }
}

function withoutSpaces(pem: string): string {
  return pem.replace(/\s/g, '');
}
