import { grantFor } from '../../core/record/approve.ts';

const grant = { id: 'id', by: 'a caller', at: '2026-01-01T12:00:00Z', digest: 'digest', afterEvent: 7 };

test.each([
  ['the label that follows it', 8, '2026-01-01T12:00:01Z', grant],
  ['a label from before it', 7, '2026-01-01T12:00:00Z', undefined],
  ['a label that comes ten minutes later', 8, '2026-01-01T12:10:00Z', undefined],
])('a grant and %s', (_name, eventId, at, expected) => {
  expect(grantFor({ grant }, eventId, at)).toBe(expected);
});
