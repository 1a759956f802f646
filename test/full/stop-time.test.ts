import { randomInt } from 'node:crypto';
import { processesWith } from '../world/processes.ts';
import { run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const world = useWorld();

// It prints the times and asserts none: docs/reference/performance.md gives the figure.
test('removing the label, or closing the Issue, ends the sandbox', async () => {
  const times = [];
  for (const stop of ['unlabel', 'close', 'unlabel', 'close', 'unlabel', 'close']) {
    const seconds = randomInt(1e8, 1e9);
    const issue = await world.label('Never ends', { agent: turns([run(`s=${seconds}; sleep $s.5`)]) });
    await world.eventually(() => expect(processesWith(`${seconds}.5`)).toHaveLength(1));
    const from = performance.now();
    await issue[stop]();
    await world.eventually(() => expect(processesWith(`${seconds}.5`)).toEqual([]));
    times.push(Math.round(performance.now() - from));
  }
  process.stderr.write(`From the act to the end of the sandbox: ${times.join(', ')} ms\n`);
});
