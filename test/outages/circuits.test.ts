import { range } from 'es-toolkit';
import { Circuits } from '../../adapters/outages/circuits.ts';
import { eventually } from '../support/eventually.ts';

const DOWN = new Error('no answer');
const fails = () => Promise.reject(DOWN);
const works = async () => 'answer';

function open(downAfterMs = 0) {
  const circuits = new Circuits({ downAfterMs, backoffMs: 1 });
  const defaults = { repo: 'acme/shop', route: 'read', target: 'one', isFault: (error) => error === DOWN };
  const call = (run, more = {}, who = 'issue') => circuits.run({ ...defaults, run, ...more }, who).catch((e) => e);
  return { circuits, call, down: () => circuits.outages().map(({ repo }) => repo) };
}
const turnedAway = {
  name: 'RepoOutageError',
  message: expect.stringContaining('acme/shop is out of reach (no answer)'),
};

test('a blip, a refusal and a call that was stopped are no outage', async () => {
  const patient = open(60_000);
  for (const _ of range(20)) expect(await patient.call(fails)).toBe(DOWN);
  const strict = open();
  const refusal = new Error('404');
  expect(await strict.call(() => Promise.reject(refusal))).toBe(refusal);
  expect(await strict.call(fails, { signal: AbortSignal.abort() })).toBe(DOWN);
  expect([...patient.down(), ...strict.down()]).toEqual([]);
});

test('an outage ends the calls that hang and keeps new ones back, on that route of that repository alone', async () => {
  const { call, down } = open();
  const hanging = call((signal) => new Promise((_, reject) => signal.addEventListener('abort', reject)));
  expect(await call(fails)).toMatchObject(turnedAway);
  expect(await hanging).toMatchObject(turnedAway);
  expect(await call(works, { probe: works })).toMatchObject(turnedAway);
  expect([await call(works, { repo: 'acme/other' }), await call(works, { route: 'git' })]).toEqual([
    'answer',
    'answer',
  ]);
  expect(down()).toEqual(['acme/shop']);
});

test('a probe ends it with no caller, and without a probe the next call does', async () => {
  const { circuits, call, down } = open();
  let probes = 0;
  await call(fails, { probe: () => (++probes < 3 ? fails() : works()) });
  await eventually(() => {
    circuits.maintain();
    expect(down()).toEqual([]);
  });
  expect(probes).toBe(3);

  await call(fails);
  await eventually(async () => expect(await call(works)).toBe('answer'));
  expect(down()).toEqual([]);
});

test("one Issue's fault keeps no other Issue back, but three make it the repository's", async () => {
  const { call, down } = open();
  await call(fails, { probe: fails });
  expect(await call(works, { target: 'two', probe: works })).toBe('answer');
  expect(down()).toEqual([]);

  for (const target of ['one', 'two', 'three']) await call(fails, { target, probe: fails });
  expect(await call(works, { target: 'four', probe: works })).toMatchObject(turnedAway);
});

test('a thousand Issues are asked back a few a second', async () => {
  const { call } = open();
  const comeBack = () => Promise.all(range(1000).map((issue) => call(fails, { probe: fails }, `issue-${issue}`)));
  await comeBack();
  expect((await comeBack()).filter(({ waitMs }) => waitMs < 10_000).length).toBeLessThan(30);
});
