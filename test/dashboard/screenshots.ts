// Run by scripts/screenshots.

import { hostname } from 'node:os';
import { dashboardLink, temporalLink } from '../../operator/api/access.ts';
import { useWorld } from '../world/world.ts';
import { launchBrowser, openPage, TOKEN } from './browser.ts';
import { SCENE, setScene } from './scene.ts';

const world = useWorld(SCENE);
let browser;
let issue;

beforeAll(async () => {
  issue = (await setScene(world)).reviewed;
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function save(page, name, clip) {
  const texts = await Promise.all(page.frames().map((frame) => frame.locator('body').innerText()));
  for (const local of [hostname(), world.dir]) expect(texts.join()).not.toContain(local);
  await page.screenshot({ path: `docs/images/${name}.png`, animations: 'disabled', clip });
}

test('the dashboard', async () => {
  const link = dashboardLink(`http://${world.config.listen.api}`, TOKEN);
  const viewport = { width: 1360, height: 1040 };
  const page = await openPage(browser, `${link}&issue=${encodeURIComponent(issue.name)}`, { viewport });
  for (const text of ['place 1', 'sessions running', 'tokens today', 'which is published', 'Verification of'])
    await page.getByText(text).first().waitFor();
  await page.locator('.markdown li').first().waitFor();
  await save(page, 'dashboard');
});

test("Temporal's UI", async () => {
  const url = `http://127.0.0.1:${world.config.temporal.ui_port}/namespaces/default/workflows/${issue.workflowId}`;
  const page = await openPage(browser, temporalLink(url, TOKEN), { viewport: { width: 1360, height: 1500 } });
  await page.getByText('Session 1 of').waitFor();
  await save(page, 'temporal-steps', { x: 210, y: 625, width: 1150, height: 875 });

  await page.getByText('User Metadata').click();
  await page.frameLocator('iframe[src*="in-review"]').getByText('in-review').waitFor();
  await save(page, 'temporal', { x: 0, y: 0, width: 1360, height: 720 });
});
