import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { launchBrowser, openPage } from '../../dashboard/browser.ts';

/** One Chromium for a file. Returns a function that opens a page, which is closed after the test. */
export function useBrowser() {
  let browser;
  const pages = [];
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterEach(() => Promise.all(pages.splice(0).map((page) => page.close())));
  afterAll(() => browser?.close());
  return async (url: string, options = {}) => {
    pages.push(await openPage(browser, url, options));
    return pages.at(-1);
  };
}

/**
 * Follows every link within the site, from these addresses. `inspect` sees each page once. `broken` has the addresses
 * that gave no page, or whose `#fragment` names nothing on it.
 */
export async function crawl(page, addresses: string[], inspect = async () => {}) {
  const { origin } = new URL(addresses[0]);
  const wanted = new Set(addresses);
  const anchors = new Map<string, string[] | undefined>();
  const broken = [];
  for (const address of wanted) {
    const [url, fragment] = address.split('#');
    if (!anchors.has(url)) {
      await page.goto('about:blank');
      const response = await page.goto(url);
      const links = await page.locator('a[href]').evaluateAll((all) => all.map(({ href }) => href));
      for (const link of links) if (link.startsWith(`${origin}/`)) wanted.add(link);
      const ids = await page.locator('[id]').evaluateAll((all) => all.map(({ id }) => id));
      anchors.set(url, response.ok() ? ids : undefined);
      if (response.headers()['content-type']?.startsWith('text/html')) await inspect();
    }
    const ids = anchors.get(url);
    if (!ids || (fragment && !ids.includes(fragment))) broken.push(address);
  }
  return { broken, paths: [...anchors.keys()].map((url) => url.slice(origin.length)) };
}
