const LOOPBACK = 'localhost,127.0.0.1,::1';

export function baseEnvironment(home: string): Record<string, string> {
  return { HOME: home, USER: 'agent', LOGNAME: 'agent', LANG: 'C.UTF-8' };
}

export function proxyEnvironment(gatewayUrl: string): Record<string, string> {
  return {
    HTTP_PROXY: gatewayUrl,
    HTTPS_PROXY: gatewayUrl,
    http_proxy: gatewayUrl,
    https_proxy: gatewayUrl,
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    npm_config_proxy: gatewayUrl,
    npm_config_https_proxy: gatewayUrl,
  };
}
