import { apiApprovalFor } from '../../core/issue/approve.ts';

const apiApproval = { id: 'id', by: 'a caller', at: '2026-01-01T12:00:00Z', digest: 'digest', afterEvent: 7 };

test.each([
  ['the label that follows it', 8, '2026-01-01T12:00:01Z', apiApproval],
  ['a label from before it', 7, '2026-01-01T12:00:00Z', undefined],
  ['a label that comes ten minutes later', 8, '2026-01-01T12:10:00Z', undefined],
])('an API approval and %s', (_name, eventId, at, expected) => {
  expect(apiApprovalFor({ apiApproval }, eventId, at)).toBe(expected);
});
