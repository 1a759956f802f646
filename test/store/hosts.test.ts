import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { renewHostLease } from '../../adapters/store/hosts.ts';
import { openStore } from '../../adapters/store/open-store.ts';

afterEach(() => jest.restoreAllMocks());

test('a host sees the leases that last, and learns when its own had lapsed', async () => {
  const path = await mkdtemp(join(tmpdir(), 'control-hosts-'));
  const store = await openStore({ path });
  const renew = (at, name, capacity) => {
    jest.spyOn(Date, 'now').mockReturnValue(at);
    return renewHostLease(store, name, capacity, 60);
  };

  expect(await renew(0, 'a', 1)).toEqual({ capacities: { a: 1 }, hadLapsed: true });
  expect(await renew(60, 'a', 1)).toEqual({ capacities: { a: 1 }, hadLapsed: false });
  expect(await renew(120, 'b', 2)).toMatchObject({ capacities: { a: 1, b: 2 } });
  expect(await renew(121, 'b', 2)).toEqual({ capacities: { b: 2 }, hadLapsed: false });
  await renew(122, 'b', undefined);
  expect(await renew(123, 'a', 1)).toEqual({ capacities: { a: 1 }, hadLapsed: true });
  await rm(path, { recursive: true });
});
