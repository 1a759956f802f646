import { z } from 'zod';
import { issueName } from '../../core/names.ts';
import { issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { OperationError, operation } from './operation.ts';
import { standingOf } from './standing.ts';
import { issueCommand, sendCommand } from './steer.ts';

export const dismiss = operation({
  ...issueCommand,
  name: 'dismiss',
  summary: 'take an Issue that still needs a person after its merge out of the inbox',
  input: z.strictObject({ issue: issueField }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  async handle(context, { issue }, by) {
    const record = await findRecord(context, issue);
    const name = issueName(record);
    const { view, actions } = await standingOf(context, record);
    if (!actions.some((action) => action.name === 'dismiss'))
      throw new OperationError(409, `${name} needs nobody after a merge. Work that is under way is ended with "stop".`);
    await sendCommand(context, record, { name: 'dismiss', by, subject: view.need ?? 'after-merge' });
    return { issue: name, message: `${name} is told that this has been seen to.` };
  },
});
