import { z } from 'zod';
import { issueName } from '../../core/names.ts';
import { acknowledgement, issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { OperationError, operation } from './operation.ts';
import { standingOf } from './standing.ts';
import { sendCommand } from './steer.ts';

export const dismiss = operation({
  name: 'dismiss',
  summary: 'take an Issue that still needs a person after its merge out of the inbox',
  scope: 'write',
  input: z.strictObject({ issue: issueField }),
  output: acknowledgement.extend({ issue: z.string() }),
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
