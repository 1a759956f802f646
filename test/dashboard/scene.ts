// A made-up day's work for the manual's pictures.

import { DAY_MS } from '../../adapters/store/days.ts';
import { documents } from '../../adapters/store/document-kinds.ts';
import { updateDocument } from '../../adapters/store/documents.ts';
import { SAMPLE_FILES, SAMPLE_ISSUE, sampleScript } from '../../simulator/demo/sample.ts';
import { asks, done, never, run, turns } from '../world/scripts.ts';
import { TOKEN } from './browser.ts';

const SITE = 'acme/site';
const MILLIONS_BY_DAY = [0.9, 1.4, 1.1, 0.2, 0.1, 1.2, 1.9, 1.5, 2.2, 1.3, 0.3, 0.1, 1.6];

export const SCENE = {
  embedded: true,
  repos: { 'acme/shop': SAMPLE_FILES, [SITE]: { '.github/control.yaml': 'verify: [test -s index.md]\n' } },
  env: { CONTROL_API_TOKEN: TOKEN, NODE_OPTIONS: `--import=${new URL('sample-host.js', import.meta.url)}` },
  config: {
    limits: { sessions: 2 },
    host: { capacity: 4 },
    prices: { 'gpt-6.2-sol': { input: 2, output: 10 } },
  },
};

/** The scripted model's own counts are tiny. */
const costly = (input, script) => async (call) => ({ ...(await script(call)), usage: { input, output: 900 } });
const edits = (last) => turns([run('echo text >> index.md'), last]);

/** Returns the Issues, once each has come to rest. */
export async function setScene(world) {
  for (const [index, millions] of MILLIONS_BY_DAY.entries()) {
    const day = documents.day(Date.now() + (index - MILLIONS_BY_DAY.length) * DAY_MS);
    await updateDocument(world.store, day, () => ({ tokens: millions * 1e6, cost: millions * 2.2 }));
  }
  const onSite = (title, input, script, more) =>
    world.label(title, { repo: SITE, agent: costly(input, script), ...more });
  const merged = await onSite('Add a page on returns', 61_000, edits(done('Added the page.')));
  const question = 'Should a refund include the shipping that was paid?';
  const asking = await world.label('Refund part of an order', { agent: costly(83_000, turns([asks(question)])) });
  await asking.reaches('needs-you');
  await merged.reaches('in-review');
  await merged.merge();
  const reviewed = await world.label(SAMPLE_ISSUE.title, {
    ...SAMPLE_ISSUE,
    agent: costly(47_000, sampleScript('issue')),
  });
  await Promise.all([merged.reaches('done'), reviewed.reaches('in-review')]);

  const running = [
    await onSite('Translate the checkout help', 118_000, edits(never)),
    await onSite('Fix the links in the footer', 54_000, edits(never), { labels: ['agent:pi'] }),
  ];
  await world.eventually(() => expect(running.map(({ calls }) => calls.length)).toEqual([2, 2]));
  await (await world.label('Show prices with tax', { agent: never })).reaches('queued');
  return { merged, asking, reviewed };
}
