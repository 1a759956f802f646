import { Slots } from '../../activities/slots.ts';

const reserve = (slots, signal = new AbortController().signal) => slots.reserveSlot({}, signal);

test('a step that a repository keeps waiting lends its slot, to any repository but that one', async () => {
  const slots = new Slots(1, 1);
  await reserve(slots);
  expect(slots.tryReserveSlot()).toBeNull();
  const [stuck, answer] = [slots.begin(), Promise.withResolvers()];
  const waiting = stuck.waitFor('acme/attic', answer.promise);

  await reserve(slots);
  const next = slots.begin();
  expect(['acme/attic', 'acme/shop'].map(next.mustGiveWay)).toEqual([true, false]);
  expect(stuck.mustGiveWay('acme/attic')).toBe(false);

  answer.resolve('answer');
  expect(await waiting).toBe('answer');
  expect(next.mustGiveWay('acme/attic')).toBe(false);
  slots.releaseSlot();
  expect(slots.tryReserveSlot()).toBeNull();
  slots.releaseSlot();
  expect(slots.tryReserveSlot()).toEqual({});
});

test('a step that ends while its call hangs leaves no slot behind', async () => {
  const slots = new Slots(1, 1);
  await reserve(slots);
  const stuck = slots.begin();
  void stuck.waitFor('acme/attic', new Promise(() => {}));
  await reserve(slots);
  stuck.end();
  slots.releaseSlot();
  expect(slots.tryReserveSlot()).toBeNull();
  await expect(reserve(slots, AbortSignal.abort())).rejects.toMatchObject({ name: 'AbortError' });
});
