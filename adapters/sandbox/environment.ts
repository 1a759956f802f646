import { join } from 'node:path';
import { ALL_CERTIFICATES, EXTRA_CERTIFICATES } from './layout.ts';
import type { GatewayAddress } from './sandbox.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1';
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
  return {
    // yarn and pnpm reject an .npmrc that names a variable which is not set.
    ...Object.fromEntries(tokenVariables.map((name) => [name, ''])),
    ...proxyEnvironment(url),
    ...(certificates && trustEnvironment(certificates)),
  };
}

function trustEnvironment(folder: string): Record<string, string> {
  return {
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, join(folder, ALL_CERTIFICATES)])),
    NODE_EXTRA_CA_CERTS: join(folder, EXTRA_CERTIFICATES),
  };
}

function proxyEnvironment(gatewayUrl: string): Record<string, string> {
  return {
    HTTP_PROXY: gatewayUrl,
    HTTPS_PROXY: gatewayUrl,
    http_proxy: gatewayUrl,
    https_proxy: gatewayUrl,
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    npm_config_proxy: gatewayUrl,
    npm_config_https_proxy: gatewayUrl,
    YARN_HTTP_PROXY: gatewayUrl,
    YARN_HTTPS_PROXY: gatewayUrl,
  };
}
