import { findOutsider } from '../../adapters/github/outsider.ts';
import { submissionMarker } from '../../core/wording/markers.ts';
import { sourceIssue } from '../../core/wording/source.ts';

const user = (login) => ({ login, type: 'User' });
const APP = { login: 'control', type: 'Bot' };
const SUBMITTED = `Do it.\n\n${submissionMarker('abc')}`;
const SENT = `${sourceIssue('alerts', 'key', { title: 'a', body: 'b' }).body}\n\n${submissionMarker('abc')}`;

test.each([
  ["a maintainer's", { author: user('maintainer') }, null],
  ["a deleted account's", { author: null }, 'ghost'],
  ["a maintainer's that another edited", { author: user('maintainer'), editors: [user('stranger')] }, 'stranger'],
  [
    'one from the API, edited by a maintainer',
    { author: APP, body: SUBMITTED, editors: [APP, user('maintainer')] },
    null,
  ],
  ["one with a copied marker, under the App's name", { author: user('control'), body: SUBMITTED }, 'control'],
  ["a source's whose file is damaged", { author: user('maintainer'), source: '' }, 'the source'],
  ["a source's that the store does not list", { author: APP, body: SENT }, 'the source alerts'],
])('the outsider in an Issue that is %s', async (_whose, authorship, outsider) => {
  const api = { login: async () => 'control[bot]' };
  const trust = async (actor) => actor?.login === 'maintainer';
  expect(await findOutsider(api, trust, { body: '', editors: [], ...authorship })).toBe(outsider);
});
