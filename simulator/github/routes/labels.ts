import { z } from 'zod';
import { page, pageQuery } from '../http/paging.ts';
import { issueOf, type Reply, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, invalid } from '../model/errors.ts';
import { addLabels, createLabel, findLabel, removeLabel } from '../model/labels.ts';
import { recordWrite } from '../model/state.ts';
import type { Issue, Label } from '../model/types.ts';
import { renderLabel } from '../render/issue.ts';
import { labelName, labelNames } from './fields.ts';

const appearance = z.strictObject({
  color: z
    .string()
    .regex(/^[\da-f]{6}$/i)
    .optional(),
  description: z.string().max(100).optional(),
});

const additions = z.strictObject({ labels: labelNames.min(1) });

function labelOf({ repo, params }: RepoCall): Label {
  return found(findLabel(repo.labels, params.name ?? ''));
}

function requireFreeName({ repo }: RepoCall, name: string, own?: Label): void {
  const holder = findLabel(repo.labels, name);
  if (holder && holder !== own) throw invalid({ resource: 'Label', field: 'name', code: 'already_exists' });
}

function labelsOn({ gh, repo }: RepoCall, issue: Issue): Reply {
  return { json: issue.labels.map((label) => renderLabel(gh, repo, label)) };
}

export const labelRoutes: Route[] = [
  repoRoute('GET /repos/{owner}/{repo}/labels', { query: pageQuery }, (call) =>
    page(call, call.repo.labels, (label) => renderLabel(call.gh, call.repo, label)),
  ),

  repoRoute(
    'POST /repos/{owner}/{repo}/labels',
    { needs: 'write', body: appearance.extend({ name: labelName }) },
    (call) => {
      const { gh, repo, actor, body } = call;
      requireFreeName(call, body.name);
      return { status: 201, json: renderLabel(gh, repo, createLabel(gh, repo, actor, body)) };
    },
  ),

  repoRoute('GET /repos/{owner}/{repo}/labels/{name}', {}, (call) => ({
    json: renderLabel(call.gh, call.repo, labelOf(call)),
  })),

  repoRoute(
    'PATCH /repos/{owner}/{repo}/labels/{name}',
    { needs: 'write', body: appearance.extend({ new_name: labelName.optional() }) },
    (call) => {
      const label = labelOf(call);
      const { new_name: name = label.name, ...rest } = call.body;
      requireFreeName(call, name, label);
      Object.assign(label, { name, ...rest });
      recordWrite(call.gh, call.repo, call.actor, { kind: 'label.edited', id: label.id, name });
      return { json: renderLabel(call.gh, call.repo, label) };
    },
  ),

  repoRoute('DELETE /repos/{owner}/{repo}/labels/{name}', { needs: 'write' }, async (call) => {
    const { gh, repo, actor } = call;
    const label = labelOf(call);
    for (const issue of repo.issues.values()) {
      if (issue.labels.includes(label)) await removeLabel(gh, issue, actor, label);
    }
    repo.labels = repo.labels.filter((other) => other !== label);
    recordWrite(gh, repo, actor, { kind: 'label.deleted', id: label.id, name: label.name });
    return { status: 204 };
  }),

  repoRoute('GET /repos/{owner}/{repo}/issues/{issue_number}/labels', { query: pageQuery }, (call) =>
    page(call, issueOf(call).labels, (label) => renderLabel(call.gh, call.repo, label)),
  ),

  repoRoute(
    'POST /repos/{owner}/{repo}/issues/{issue_number}/labels',
    { needs: 'triage', body: additions },
    async (call) => {
      const issue = issueOf(call);
      await addLabels(call.gh, issue, call.actor, call.body.labels);
      return labelsOn(call, issue);
    },
  ),

  repoRoute('DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}', { needs: 'triage' }, async (call) => {
    const issue = issueOf(call);
    const label = found(findLabel(issue.labels, call.params.name ?? ''), 'Label does not exist');
    await removeLabel(call.gh, issue, call.actor, label);
    return labelsOn(call, issue);
  }),
];
