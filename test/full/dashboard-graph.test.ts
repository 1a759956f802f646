import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { owner, verifier, withGraph, writer } from '../world/graphs.ts';
import { done, gate, never, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const world = useWorld({ env: { CONTROL_API_TOKEN: TOKEN } });
const open = useDashboard(world);

test('on a phone, a graph shows its states and edges, and choosing a node gives it the transcript, tell and stop', async () => {
  const api = gate(done());
  const nodes = [
    owner('survey'),
    writer('api', { needs: ['survey'] }),
    writer('ui', { needs: ['survey'] }),
    verifier('check', ['api', 'ui']),
  ];
  const issue = await withGraph(world, nodes, {
    api: turns([run('echo said-by-api'), api], [done()]),
    ui: turns([run('echo said-by-ui'), never]),
  });
  const page = await open({ viewport: { width: 360, height: 740 } });
  await page.row('Running', issue).click();
  const graph = page.region('Work graph');
  const button = (name) => page.getByRole('button', { name, exact: true });
  const node = (id) => graph.getByRole('button', { name: new RegExp(`^${id} `) });
  await button('survey passed domain-owner · codex').waitFor();
  await button('api running domain-owner · codex · after survey').waitFor();
  await button('ui running domain-owner · codex · after survey').waitFor();
  await button('check waiting verifier · codex · after api, ui').waitFor();
  expect(await graph.locator('.edge').count()).toBe(4);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);

  await node('ui').click();
  await page.shows('said-by-ui', page.getByRole('log', { name: 'Transcript of ui' }));
  await page.getByLabel('Message to ui').fill('A draft for ui');
  await node('api').press('Enter');
  await page.shows('said-by-api', page.getByRole('log', { name: 'Transcript of api' }));
  expect(await page.getByRole('log').innerText()).not.toContain('said-by-ui');
  expect(await graph.getByRole('button', { pressed: true }).innerText()).toMatch(/^api/);
  expect(await page.getByLabel('Message to api').inputValue()).toBe('');

  await page.getByLabel('Message to api').fill('Use port 8080');
  await button('Tell api').click();
  await page.shows('The message is kept');
  api.open();
  await world.eventually(() => expect(issue.callsOf('api').at(-1).raw).toContain('Use port 8080'));

  await node('ui').click();
  expect(await page.getByLabel('Message to ui').inputValue()).toBe('A draft for ui');
  await button('Stop ui').click();
  await graph.getByRole('button', { name: /^ui stopped/ }).waitFor();
  await graph.getByRole('button', { name: /^api passed/ }).waitFor();
  expect(issue.callsOf('ui').at(-1).raw).not.toContain('Use port 8080');

  await button('Whole Issue').click();
  await page.getByRole('log', { name: 'Transcript of the coordinator' }).waitFor();
  await button('Stop').waitFor();
});
