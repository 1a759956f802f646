import { accessOf } from '../http/caller.ts';
import { page, pageQuery } from '../http/paging.ts';
import { type Route, repoRoute } from '../http/route.ts';
import { found, HttpError } from '../model/errors.ts';
import { protectionOf, rulesFor } from '../model/rules.ts';
import { branchTip } from '../model/state.ts';
import { renderProtection, renderRuleset } from '../render/rules.ts';

export const rulesRoute: Route = repoRoute(
  'GET /repos/{owner}/{repo}/rules/branches/{branch}',
  { query: pageQuery },
  (call) => {
    const { repo, params } = call;
    if (repo.rulesHidden) {
      throw new HttpError(403, 'Upgrade to GitHub Pro or make this repository public to enable this feature.');
    }
    const rulesets = rulesFor(repo, params.branch ?? '').filter(({ source }) => source === 'ruleset');
    return page(
      call,
      rulesets.flatMap((rules) => renderRuleset(repo, rules)),
      (rule) => rule,
    );
  },
);

export const protectionRoute: Route = repoRoute(
  'GET /repos/{owner}/{repo}/branches/{branch}/protection',
  {},
  ({ repo, caller, url, params: { branch = '' } }) => {
    // An installation that gets this far holds the Administration permission.
    if (!caller.token && accessOf(caller, repo) !== 'admin') throw new HttpError(404, 'Not Found');
    found(branchTip(repo, branch), 'Branch not found');
    return { json: renderProtection(url.href, found(protectionOf(repo, branch), 'Branch not protected')) };
  },
);
