import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NAME = 'add-numbers';
const VERSION = '1.0.0';

/**
 * An npm registry on loopback with one CommonJS package, `add-numbers`, which exports `(a, b) => a + b`.
 * `files` are those of a repository that depends on it, and whose `npm test` passes once it is installed.
 * With `tls` it serves HTTPS, and with `token` it demands that one. `hostname` and `path` are those of its URL.
 */
export async function startRegistry({ tls, token, hostname = '127.0.0.1', path = '' } = {}) {
  const tarball = pack();
  const tarballPath = `/${NAME}/-/${NAME}-${VERSION}.tgz`;
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const requests: string[] = [];
  const server = (tls ? createSecureServer : createServer)({ ...tls }, (request, response) => {
    requests.push(request.url);
    if (token && request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    if (request.url === path + tarballPath) return response.end(tarball);
    if (request.url !== `${path}/${NAME}`) return response.writeHead(404).end();
    const versions = { [VERSION]: { name: NAME, version: VERSION, dist: { tarball: url + tarballPath, integrity } } };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ name: NAME, 'dist-tags': { latest: VERSION }, versions }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `${hostname}:${server.address().port}`;
  const url = `${tls ? 'https' : 'http'}://${host}${path}`;

  const project = { name: 'shop', version: '1.0.0', dependencies: { [NAME]: VERSION } };
  const scripts = { test: `node -e "assert.equal(require('${NAME}')(2, 3), 5)"` };
  const packages = {
    '': project,
    [`node_modules/${NAME}`]: { version: VERSION, resolved: url + tarballPath, integrity },
  };
  return {
    url,
    host,
    packageName: NAME,
    requests,
    files: {
      'package.json': asJson({ ...project, scripts }),
      'package-lock.json': asJson({ name: 'shop', version: '1.0.0', lockfileVersion: 3, requires: true, packages }),
      '.npmrc': `registry=${url}/\naudit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n`,
      '.gitignore': 'node_modules\n',
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function asJson(value) {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function pack() {
  const folder = mkdtempSync(join(tmpdir(), 'control-package-'));
  try {
    mkdirSync(join(folder, 'package'));
    writeFileSync(join(folder, 'package/package.json'), asJson({ name: NAME, version: VERSION }));
    writeFileSync(join(folder, 'package/index.js'), 'module.exports = (a, b) => a + b;\n');
    return execFileSync('tar', ['-czf', '-', '-C', folder, 'package']);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
