import { readFileSync } from 'node:fs';
import { omit, uniq } from 'es-toolkit';
import { z } from 'zod';
import { readManifest } from '../../simulator/github/model/manifests.ts';
import { route } from '../../webhooks/route.ts';
import { Description } from '../support/github-description.ts';
import { installApp, manifestFor, serviceClient } from './clients.ts';
import { REPO, useGitHub } from './setting.ts';

const the = useGitHub();
const ANYTHING = z.unknown();

test("the manifest has each permission that a call needs, and without it the call's error names it", async () => {
  const { github } = the;
  const issue = await the.admin.openIssue(REPO, { title: 'A' });
  const pull = await the.propose('fix');
  const { runId } = await github.reportCheck(REPO, pull.head.sha, { name: 'test', conclusion: 'failure' });
  const calls = {
    'issues: write': (api) => api.write('POST', `/issues/${issue.number}/comments`, { body: 'Hello' }, ANYTHING),
    'pull_requests: write': (api) => api.write('POST', `/issues/${pull.number}/comments`, { body: 'Hello' }, ANYTHING),
    'checks: read': (api) => api.get('/commits/fix/check-runs', {}, ANYTHING),
    'statuses: read': (api) => api.get('/commits/fix/status', {}, ANYTHING),
    'actions: write': (api) => api.write('POST', `/actions/runs/${runId}/rerun-failed-jobs`, {}, ANYTHING),
    'contents: write': (api) => api.write('PUT', `/pulls/${pull.number}/merge`, {}, ANYTHING),
  };
  const whole = serviceClient(github, installApp(github));
  for (const [index, [needed, call]] of Object.entries(calls).entries()) {
    const manifest = { default_permissions: omit(manifestFor(github).default_permissions, [needed.split(':')[0]]) };
    const lacking = serviceClient(github, installApp(github, { id: 10 + index, manifest }));
    await expect(call(lacking)).rejects.toThrow(`It needs the permission ${needed}.`);
    await call(whole);
  }
});

test('GraphQL needs the permissions too', async () => {
  const { number } = await the.propose('fix');
  const issue = await the.admin.openIssue(REPO, { title: 'A' });
  const api = serviceClient(the.github, installApp(the.github, { manifest: { default_permissions: {} } }));
  for (const field of [`pullRequest(number: ${number})`, `issue(number: ${issue.number})`]) {
    const query = `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${field} { number } } }`;
    await expect(api.query(query, {}, ANYTHING)).rejects.toThrow('not accessible');
  }
});

test('the manifest and the manual subscribe to every event that wakes an Issue', () => {
  const hooks = Object.values(new Description().document['x-webhooks']);
  const events = uniq(hooks.map(({ post }) => post['x-github'].subcategory.replaceAll('-', '_')));
  const payload = { repository: { id: 1, full_name: REPO } };
  const waking = events.filter((event) => route(event, payload, {}).repo);
  const subscribed = readManifest(JSON.stringify(manifestFor(the.github))).default_events;
  expect(waking).toContain('issue_dependencies');
  expect(subscribed).toEqual(expect.arrayContaining(waking));

  const [, listed] = /Subscribe to ([^.]+)\./.exec(readFileSync('docs/reference/configuration.md', 'utf8'));
  expect(listed.match(/(?<=`)\w+(?=`)/g).sort()).toEqual(subscribed.toSorted());
});
