import { jest } from '@jest/globals';
import { readRepository } from '../../adapters/github/repository.ts';
import { installApp, serviceClient } from './clients.ts';
import { useGitHub } from './setting.ts';

const the = useGitHub();
const reads = () => the.github.requests().filter(({ route }) => route === 'GET /repos/{owner}/{repo}').length;
afterEach(() => jest.restoreAllMocks());

test('an answer is used again only if the caller accepts it, and only for a minute after GitHub confirmed it', async () => {
  const api = serviceClient(the.github, installApp(the.github));
  const start = Date.now();
  const readAt = async (seconds, isEnough) => {
    jest.spyOn(Date, 'now').mockImplementation(() => start + seconds * 1000);
    const before = reads();
    await readRepository(api, isEnough);
    return reads() > before ? 'asked' : 'remembered';
  };

  expect(await readAt(0, () => true)).toBe('asked');
  expect(await readAt(1, ({ archived }) => archived)).toBe('asked');
  expect(await readAt(2)).toBe('asked');
  expect(await readAt(61, () => true)).toBe('remembered');
  expect(await readAt(62, () => true)).toBe('asked');
});
