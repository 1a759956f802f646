import { shortDigest } from '../../adapters/digest.ts';
import { changeTitle, commitMessage, newBody, updatedBody, withTrailer } from '../../core/wording/description.ts';
import { activeRecord } from './issue-fixture.ts';
import { HEAD, OTHER, VERIFIED } from './pull-fixture.ts';

const describing = (text, sha = HEAD) => ({
  record: activeRecord({ description: { isRevised: sha !== HEAD } }),
  verdict: { sha, passed: true, checks: VERIFIED },
  text,
  digest: shortDigest,
});
const opened = updatedBody(newBody(describing('## Why\n\nFirst way.')), describing('## Why\n\nFirst way.'));
const revise = (body) => updatedBody(body, describing('## Why\n\nSecond way.', OTHER));

test.each([
  ['as Control left it', opened],
  ['saved in the browser, with other line ends', opened.replaceAll('\n', '\r\n')],
  ["with a person's note below it", `${opened}\n\nDeploy on Monday.`],
])("the agent's text is replaced in a description %s", (_, body) => {
  const revised = revise(body);
  expect(revised).toMatch(/Closes #1\s+<!--.*-->\n## Why\n\nSecond way\./);
  expect(revised).not.toMatch(new RegExp(`First way|${HEAD}|Control leaves`));
  expect(revised.includes('Deploy on Monday.')).toBe(body.includes('Deploy on Monday.'));
  expect(revise(revised)).toBe(revised);
});

test.each([
  ['within it', opened.replace('First way.', 'My own way.')],
  ['of all of it', 'My own way.'],
])("a person's edit %s stays, and the newer text goes above", (_, body) => {
  const revised = revise(body);
  expect(revised).toMatch(/Control leaves[\s\S]*> Second way\.[\s\S]*agent-control:end[\s\S]*My own way\./);
  expect(revise(revised)).toBe(revised);
});

test.each([65_300, 65_536])('a description that a person has made %i characters long still fits', (length) => {
  const revised = revise('x'.repeat(length));
  expect(revised.length).toBeLessThanOrEqual(65_536);
  expect(revised).toContain('x'.repeat(length));
});

test("a commit's body is the description's first prose, wrapped", () => {
  const description = `## What\n<!-- Say it. -->\n\n- [x] Tests\n\n\`\`\`\ncode\n\`\`\`\n\n${'It adds. '.repeat(10)}Fixes #9\n\nMore.`;
  const message = commitMessage('fix: add', 1, description);
  expect(message).toBe(`fix: add\n\n${'It adds. '.repeat(8).trim()}\nIt adds. It adds. Fixes (#9)\n\nIssue: #1\n`);
});

test.each([
  ['fix: a\n\nIssue: #1\n', 'fix: a\n\nIssue: #1\nSigned-off-by: C\n'],
  ['fix: a\n', 'fix: a\n\nSigned-off-by: C\n'],
  ['a\n\nSigned-off-by: C\n', 'a\n\nSigned-off-by: C\n'],
])('%j is signed off as %j', (message, signed) => {
  expect(withTrailer(message, 'Signed-off-by: C')).toBe(signed);
});

test("a package's name stays as it is in a title's scope", () => {
  expect(changeTitle('fix(@acme/api): thank @someone')).toBe('fix(@acme/api): thank `@someone`');
});
