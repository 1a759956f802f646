import { readFeedback } from '../../adapters/github/feedback.ts';
import { readReviews } from '../../adapters/github/reviews.ts';
import { createTrust } from '../../adapters/github/trust.ts';
import { MarkdownFilter } from '../../adapters/markdown/markdown-filter.ts';
import { serviceClient } from './clients.ts';
import { REPO, useGitHub } from './setting.ts';

const the = useGitHub();
const REVIEWER = 'copilot-pull-request-reviewer[bot]';
const markdown = new MarkdownFilter();
afterAll(() => markdown.close());

test("Copilot's review counts whole under either name, and listing the reviewer trusts no other Copilot", async () => {
  const { github } = the;
  const { number: pull } = await the.propose('fix');
  github.addUser(REVIEWER, 'read');
  // GitHub's coding agent has this login too.
  github.addUser('Copilot', 'read', { type: 'Bot' });
  const inline = (body) => [{ path: 'total.js', line: 1, body }];
  await github.as(REVIEWER).review(REPO, pull, 'COMMENT', { body: 'Overview', comments: inline('Finding') });
  await github.as('Copilot').review(REPO, pull, 'COMMENT', { comments: inline('Agent') });

  const api = serviceClient(github, { token: 'token-control' });
  async function heardWith(...bots) {
    const discussion = {
      pull: { number: pull },
      reviews: await readReviews(api, pull),
      comments: [],
      known: new Set(),
    };
    const { feedback } = await readFeedback(api, discussion, createTrust(api, bots), markdown);
    return feedback.map(({ text }) => text.split('\n').at(-1));
  }
  expect(await heardWith(REVIEWER)).toEqual(['Overview', 'Finding']);
  expect(await heardWith('copilot')).toEqual(['Overview', 'Finding', 'Agent']);
  expect(await heardWith()).toEqual([]);
});
