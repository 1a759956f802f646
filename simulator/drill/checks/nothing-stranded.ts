import { STATUS_MARKER } from '../../../core/wording/markers.ts';
import { type Evidence, type IssueEvidence, nameOf, phaseIn } from '../evidence.ts';
import { EXPECTED } from '../stories.ts';

export function* everyIssueEnds(issue: IssueEvidence): Iterable<string> {
  const shown = phaseIn(issue.comments.find((body) => body.startsWith(STATUS_MARKER)));
  const { phase } = EXPECTED[issue.plot];
  if (shown !== phase) yield `${nameOf(issue)} shows ${shown ?? 'nothing'}, not ${phase ?? 'nothing'}.`;
}

export function* waitingShowsWhoCanAct(issue: IssueEvidence): Iterable<string> {
  const status = issue.comments.find((body) => body.startsWith(STATUS_MARKER));
  const waits = phaseIn(status) === 'needs-you';
  const labelled = issue.labels.includes('control:needs-you');
  if (labelled !== waits) yield `${nameOf(issue)} ${labelled ? 'still has' : 'lacks'} the needs-you label.`;
  if (waits && !/with write access(:| can)/i.test(status ?? ''))
    yield `${nameOf(issue)} waits without saying who can act.`;
}

export function* noSlotLeft({ leftovers }: Evidence): Iterable<string> {
  for (const slot of leftovers.slots) yield `The scheduler still holds ${slot}.`;
  for (const id of leftovers.sessionWorkflows) yield `A session's workflow still runs: ${id}.`;
}

export function* noProcessCrashes({ crashes }: Evidence): Iterable<string> {
  for (const crash of crashes) yield `A process ended by itself, or did not come back: ${crash}`;
}

/** A drill whose faults did not fire has tested less than it reports. */
export function* everyFaultFired({ unfiredFaults }: Evidence): Iterable<string> {
  if (unfiredFaults.length > 0) yield `The work never got as far as these faults: ${unfiredFaults.join(', ')}.`;
}
