import { messageOf } from '../../core/errors.ts';

const UNKNOWN_AUTHORITY = /^(UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)|.*SELF_SIGNED_CERT|CERT_UNTRUSTED)/;
const BAD_CERTIFICATE = /^(CERT_|ERR_TLS_CERT_|INVALID_(CA|PURPOSE)$)/;

/** What is wrong with the certificate of `host` and what to do, or undefined when the error is of another kind. */
export function certificateFault(host: string, error: unknown): string | undefined {
  if (typeof error !== 'object' || error === null) return undefined;
  const { code, cause } = error as { code?: unknown; cause?: unknown };
  if (UNKNOWN_AUTHORITY.test(String(code))) {
    return `The certificate of ${host} comes from an authority that is not trusted (${code}). Set ca_file in control.yaml to that authority's certificate.`;
  }
  if (BAD_CERTIFICATE.test(String(code))) {
    return `The certificate of ${host} is not valid (${messageOf(error).split(':')[0]}). Check the host's name and this machine's clock, or have the certificate replaced.`;
  }
  return certificateFault(host, cause);
}

/** Why `fetch` got no answer from `host`. Its own message says only that it failed. */
export function connectionFault(host: string, error: unknown): string {
  let root = error as { cause?: unknown; message?: string; code?: string } | undefined;
  while (root?.cause) root = root.cause;
  return certificateFault(host, error) ?? (root?.message || root?.code || messageOf(root));
}

/** `status` is the proxy's answer, if it gave one. */
export function proxyFault(proxy: URL, host: string, status: number | undefined): string {
  const name = `The proxy ${proxy.host}`;
  if (status === undefined) return `${name} cannot be reached. Check HTTPS_PROXY and HTTP_PROXY on Control's host.`;
  if (status === 407 || status === 401)
    return `${name} refused Control's login. Put the right user name and password in HTTPS_PROXY and HTTP_PROXY.`;
  return `${name} answered ${status} for ${host}. Have that host allowed there, or add it to NO_PROXY.`;
}
