import type { Settings } from '../settings.ts';
import type { IssueRecord } from './record.ts';

export interface Context {
  /** A copy, which the handler changes in place. */
  record: IssueRecord;
  settings: Settings;
  now: number;
}

/** Returns why the event does not apply, if it does not. */
export type Handler<Event> = (event: Event, context: Context) => string | undefined;

export type Handlers<Event extends { type: string }> = { [Type in Event['type']]: Handler<Event & { type: Type }> };

/** `find` returns the part of the record that the event is about. When the record no longer has it, the event is stale. */
export function on<Event, Subject>(
  find: (record: IssueRecord, event: NoInfer<Event>) => Subject | false | undefined,
  change: (subject: Subject, event: Event, context: Context) => unknown,
): Handler<Event> {
  return (event, context) => {
    const subject = find(context.record, event);
    if (!subject) return 'The Issue has moved on since this step began.';
    change(subject, event, context);
    return undefined;
  };
}

/** For an event that is never stale. */
export function always(record: IssueRecord): IssueRecord {
  return record;
}
