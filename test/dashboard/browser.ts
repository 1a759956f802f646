import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { dashboardLink } from '../../operator/api/access.ts';
import { PATIENCE_MS } from '../world/issue.ts';

export const TOKEN = 'planted-api-token';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome'];
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

function findChromium() {
  const search = `${NAMES.map((name) => `command -v ${name}`).join(' || ')} || true`;
  const path = execFileSync('sh', ['-c', search], { encoding: 'utf8' }).trim();
  if (!path) throw new Error(`None of ${NAMES.join(', ')} is on PATH.`);
  return path;
}

export function launchBrowser() {
  return chromium.launch({ executablePath: findChromium(), args: QUIET, timeout: PATIENCE_MS });
}

/** Opens a page in a new profile. `asked` has every URL that it asked for, and `errors` its faults. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const [requests, errors] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => /Content Security Policy/i.test(message.text()) && errors.push(message.text()));
  await page.goto(url);
  return Object.assign(page, { asked: requests, errors });
}

/** One Chromium for a file, on the dashboard of a world whose API token is `TOKEN`. No page may fail or look outside. */
export function useDashboard(world) {
  let browser;
  const pages = [];
  const origin = () => `http://${world.config.listen.api}`;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterEach(async () => {
    for (const page of pages.splice(0)) {
      await page.close();
      expect(page.errors).toEqual([]);
      expect([...new Set(page.asked.map((url) => new URL(url).origin))]).toEqual([origin()]);
    }
  });
  afterAll(() => browser?.close());

  return async ({ token = TOKEN, ...options } = {}) => {
    const page = await openPage(browser, token ? dashboardLink(origin(), token) : origin(), options);
    pages.push(page);
    const region = (name) => page.getByRole('region', { name, exact: true });
    return Object.assign(page, {
      region,
      row: (group, { name }) => region(group).locator(`a[href="#issue=${encodeURIComponent(name)}"]`),
      shows: (text, within = page.getByRole('article')) => within.getByText(text).first().waitFor(),
      async tabTo(target) {
        for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
          expect(presses).toBeLessThan(40);
          await page.keyboard.press('Tab');
        }
      },
    });
  };
}
