import { z } from 'zod';
import { issueOf, page, pageQuery, type Reply, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, invalid } from '../model/errors.ts';
import { addLabels, createLabel, findLabel, removeLabel } from '../model/issues.ts';
import { recordWrite } from '../model/state.ts';
import type { Issue, Label } from '../model/types.ts';
import { renderLabel } from '../render/issue.ts';
import { labelName, labelNames } from './fields.ts';

const appearance = z
  .strictObject({ color: z.string().regex(/^[\da-f]{6}$/i), description: z.string().max(100) })
  .partial();
const creation = appearance.extend({ name: labelName });
const changes = appearance.extend({ new_name: labelName.optional() });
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
  repoRoute('GET /labels', { query: pageQuery }, (call) =>
    page(call, call.repo.labels, (label) => renderLabel(call.gh, call.repo, label)),
  ),

  repoRoute('POST /labels', { needs: 'write', body: creation }, (call) => {
    const { gh, repo, actor, body } = call;
    requireFreeName(call, body.name);
    return { status: 201, json: renderLabel(gh, repo, createLabel(gh, repo, actor, body)) };
  }),

  repoRoute('GET /labels/{name}', {}, (call) => ({
    json: renderLabel(call.gh, call.repo, labelOf(call)),
  })),

  repoRoute('PATCH /labels/{name}', { needs: 'write', body: changes }, (call) => {
    const label = labelOf(call);
    const { new_name: name = label.name, ...rest } = call.body;
    requireFreeName(call, name, label);
    Object.assign(label, { name, ...rest });
    recordWrite(call.gh, call.repo, call.actor, { kind: 'label.edited', id: label.id, name });
    return { json: renderLabel(call.gh, call.repo, label) };
  }),

  repoRoute('DELETE /labels/{name}', { needs: 'write' }, async (call) => {
    const { gh, repo, actor } = call;
    const label = labelOf(call);
    for (const issue of repo.issues.values()) {
      if (issue.labels.includes(label)) await removeLabel(gh, issue, actor, label);
    }
    repo.labels = repo.labels.filter((other) => other !== label);
    recordWrite(gh, repo, actor, { kind: 'label.deleted', id: label.id, name: label.name });
    return { status: 204 };
  }),

  repoRoute('GET /issues/{issue_number}/labels', { query: pageQuery }, (call) =>
    page(call, issueOf(call).labels, (label) => renderLabel(call.gh, call.repo, label)),
  ),

  repoRoute('POST /issues/{issue_number}/labels', { needs: 'triage', body: additions }, async (call) => {
    const issue = issueOf(call);
    await addLabels(call.gh, issue, call.actor, call.body.labels);
    return labelsOn(call, issue);
  }),

  repoRoute('DELETE /issues/{issue_number}/labels/{name}', { needs: 'triage' }, async (call) => {
    const issue = issueOf(call);
    const label = found(findLabel(issue.labels, call.params.name ?? ''), 'Label does not exist');
    await removeLabel(call.gh, issue, call.actor, label);
    return labelsOn(call, issue);
  }),
];
