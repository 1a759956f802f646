import { locateSubmodule } from '../../adapters/git/submodule-url.ts';

const SHOP = 'https://github.com/acme/shop.git';

test.each([
  '../lib',
  '../lib.git/',
  '../../acme/lib.git',
  './../lib',
  'https://github.com/acme/lib',
  'http://www.GitHub.com/acme/lib.git',
  'https://someone:password@github.com/acme/lib.git',
  'git@github.com:acme/lib.git',
  'org-123@github.com:/acme/lib',
  'ssh://git@ssh.github.com:443/acme/lib.git',
  'git://github.com/acme/lib.git',
  'https://github.com/acme/shop/../lib',
])('%s is acme/lib on the same GitHub', (written) => {
  expect(locateSubmodule(written, SHOP, SHOP)).toEqual({ url: 'https://github.com/acme/lib.git', repo: 'acme/lib' });
});

test.each([
  ['git@git.example.com:group/sub/lib.git', 'https://git.example.com/group/sub/lib.git'],
  ['https://github.com.example.com/acme/lib', 'https://github.com.example.com/acme/lib'],
  ['https://github.com@example.com/acme/lib', 'https://example.com/acme/lib'],
  ['https://github.com:8443/acme/lib', 'https://github.com:8443/acme/lib'],
])('%s is on another host, and so gets no credentials', (written, url) => {
  expect(locateSubmodule(written, SHOP, SHOP)).toEqual({ url });
});

test.each([
  '/srv/git/lib',
  'file:///srv/git/lib',
  'lib',
  '',
  './lib',
  'https://github.com/acme',
  'https://github.com/acme/lib%2f..%2fvault',
])('"%s" is refused', (written) => expect(locateSubmodule(written, SHOP, SHOP)).toBeUndefined());

test('a relative URL in a submodule starts from that submodule', () => {
  expect(locateSubmodule('../deep', 'https://git.example.com/group/lib', SHOP)).toEqual({
    url: 'https://git.example.com/group/deep',
  });
});
