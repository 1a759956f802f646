// A person's yes to what Control will not do alone. No MCP tool gives it, since an agent is no person.

import { z } from 'zod';
import type { Action } from '../../core/issue/action.ts';
import { MAX_PATH_LENGTH } from '../../core/messages.ts';
import { issueName, short } from '../../core/names.ts';
import { countField, issueField, textField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { OperationError, operation } from './operation.ts';
import { standingOf } from './standing.ts';
import { issueCommand, send, sendCommand } from './steer.ts';

export const approveWaiting = operation({
  ...issueCommand,
  name: 'approve',
  summary: "approve what waits for it: the plan, a commit, or a node's effect",
  input: z.strictObject({
    issue: issueField,
    subject: textField(64).toLowerCase().describe('"plan", the SHA of the commit, or the id of the node'),
    revision: countField(Number.MAX_SAFE_INTEGER)
      .optional()
      .describe('as "explain" gave it: refuse if the plan or the node has changed since'),
  }),
  positional: ['issue', 'subject'],
  example: "'acme/shop#12' plan",
  async handle(context, { issue, subject, revision }, by) {
    const record = await findRecord(context, issue);
    const name = issueName(record);
    const at = new Date().toISOString();
    const waiting = (await standingOf(context, record)).actions.filter((action) => action.name === 'approve');
    const found = waiting.find((action) =>
      isCommit(action)
        ? subject.length >= short(action.subject).length && action.subject.startsWith(subject)
        : action.subject === subject,
    );
    if (!found) {
      const others = waiting.map((action) => (isCommit(action) ? short(action.subject) : action.subject)).join(', ');
      throw new OperationError(
        409,
        `${name} does not wait for an approval of "${subject}". ${others ? `It waits for: ${others}.` : 'It waits for no approval.'}`,
      );
    }
    if (found.revision && revision && revision !== found.revision)
      throw new OperationError(409, `"${subject}" of ${name} has changed since then. Read it, and approve again.`);
    await sendCommand(context, record, { name: 'approve', by, subject: found.subject, at, version: found.revision });
    const what = { plan: `version ${found.revision} of the plan`, effect: `the effect of "${subject}"` }[
      found.what as string
    ];
    return { issue: name, message: `${name} is told that ${what ?? short(found.subject)} is approved.` };
  },
});

function isCommit({ what }: Action): boolean {
  return what === 'head' || what === 'push';
}

export const allow = operation({
  ...issueCommand,
  name: 'allow',
  summary: "let an Issue's change touch a path that is protected, or outside its plan",
  input: z.strictObject({ issue: issueField, path: textField(MAX_PATH_LENGTH).describe('a path, or a pattern') }),
  positional: ['issue', 'path'],
  example: "'acme/shop#12' .github/workflows/ci.yml",
  async handle(context, { issue, path }, by) {
    const record = await send(context, issue, { name: 'allow', by, subject: path });
    return { issue: issueName(record), message: `${issueName(record)} is told that ${path} may change.` };
  },
});
