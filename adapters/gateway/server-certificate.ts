import 'reflect-metadata';
import { KeyObject, subtle } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

/** All in PEM form. */
export interface ServerCertificate {
  /** The certificate of the certificate authority that signed it. */
  authority: string;
  cert: string;
  key: string;
}

/** A certificate for these hosts from a new certificate authority, whose key is dropped so that it can sign nothing else. */
export async function issueCertificate(hosts: string[], name: string): Promise<ServerCertificate> {
  const newKeys = () => subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [signer, server] = await Promise.all([newKeys(), newKeys()]);
  const common = {
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 90 * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
  // Python's strict checks ask for the key identifiers and usages.
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: `CN=${name} authority`,
    keys: signer,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const cert = await x509.X509CertificateGenerator.create({
    ...common,
    subject: `CN=${name}`,
    issuer: authority.subject,
    publicKey: server.publicKey,
    signingKey: signer.privateKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const key = KeyObject.from(server.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { authority: authority.toString('pem'), cert: cert.toString('pem'), key };
}
