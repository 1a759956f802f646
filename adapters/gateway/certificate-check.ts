import { request } from 'node:https';
import type { LookupFunction, Socket } from 'node:net';
import { certificateFault } from '../network/advice.ts';
import { agentFor } from '../network/agents.ts';

const TLS_HANDSHAKE = 0x16;
const CHECK_WITHIN_MS = 5000;

/**
 * A tunnel hides why a tool gave up. If it turns out to carry TLS, the server's answer waits for `check`, so that a bad
 * certificate is known before the tool can fail. The tunnel goes on either way: a tool may have its own root certificates.
 */
export function beforeTlsAnswer(socket: Socket, check: () => Promise<void>): void {
  socket.pause().once('data', (first: Buffer) => {
    if (first[0] !== TLS_HANDSHAKE) return;
    socket.cork();
    void check().finally(() => socket.uncork());
  });
}

/** Makes a TLS handshake with `host:port` and sends no request. Resolves to what is wrong with its certificate, if anything. */
export function checkCertificate(
  host: string,
  lookup: LookupFunction | undefined,
  closed: AbortSignal,
): Promise<string | undefined> {
  const url = new URL(`https://${host}`);
  const agent = agentFor(url, { timeout: CHECK_WITHIN_MS });
  const signal = AbortSignal.any([closed, AbortSignal.timeout(CHECK_WITHIN_MS)]);
  const probe = request(url, { agent, lookup, signal });
  return new Promise<string | undefined>((resolve) => {
    signal.addEventListener('abort', () => resolve(undefined), { once: true });
    probe.on('error', (error) => resolve(certificateFault(host, error)));
    probe.once('socket', (socket) => {
      if ('authorized' in socket && socket.authorized) resolve(undefined);
      socket.once('secureConnect', () => resolve(undefined));
    });
  }).finally(() => probe.destroy());
}
