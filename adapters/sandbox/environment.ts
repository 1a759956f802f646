import { join } from 'node:path';
import { ALL_CERTIFICATES, EXTRA_CERTIFICATES } from './layout.ts';
import type { GatewayAddress } from './sandbox.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1';
const PROXY_VARIABLES = [
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'],
  ...['npm_config_proxy', 'npm_config_https_proxy', 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'],
];
/** The first serves OpenSSL, and with it Python, Ruby, Go and uv. */
const BUNDLE_VARIABLES = [
  ...['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'REQUESTS_CA_BUNDLE', 'PIP_CERT', 'CONDA_SSL_VERIFY'],
  ...['MAMBA_SSL_VERIFY', 'CARGO_HTTP_CAINFO', 'AWS_CA_BUNDLE', 'DENO_CERT', 'HEX_CACERTS_PATH'],
];

export function baseEnvironment(home: string): Record<string, string> {
  return { HOME: home, USER: 'agent', LOGNAME: 'agent', LANG: 'C.UTF-8' };
}

/** `url` and `certificates` are the gateway's, as a process inside names them. */
export function gatewayEnvironment(
  { tokenVariables = [] }: GatewayAddress,
  url: string,
  certificates: string | undefined,
): Record<string, string> {
  const allSetTo = (value: string, names: string[]) => Object.fromEntries(names.map((name) => [name, value]));
  return {
    // yarn and pnpm reject an .npmrc that names a variable which is not set.
    ...allSetTo('', tokenVariables),
    ...allSetTo(url, PROXY_VARIABLES),
    ...allSetTo(LOOPBACK, ['NO_PROXY', 'no_proxy']),
    ...(certificates && allSetTo(join(certificates, ALL_CERTIFICATES), BUNDLE_VARIABLES)),
    ...(certificates && { NODE_EXTRA_CA_CERTS: join(certificates, EXTRA_CERTIFICATES) }),
  };
}
