import { z } from 'zod';
import { askProcesses, type ReloadOutcome } from '../../adapters/store/reloads.ts';
import { describeReload, NOTHING_CHANGED } from '../../core/wording/reload.ts';
import { acknowledgement } from './fields.ts';
import { OperationError, operation } from './operation.ts';

const ANSWERS_WITHIN_MS = 20_000;
const SILENT = 'It did not answer. If it still runs, it reloads once it reaches the store.';

const processView = z.object({
  name: z.string(),
  state: z.enum(['reloaded', 'refused', 'silent']),
  applied: z.array(z.string()).describe('the changed keys that are now in force'),
  needRestart: z.array(z.string()).describe('the changed keys that keep their old values until a restart'),
  message: z.string(),
});
type ProcessView = z.output<typeof processView>;

export const reload = operation({
  name: 'reload',
  summary: 'have each process apply the changes in its control.yaml; sessions that run go on',
  scope: 'write',
  input: z.strictObject({}),
  output: acknowledgement.extend({ processes: z.array(processView) }),
  example: '--config control.yaml',
  isFailure: ({ processes }) => processes.some(({ state }) => state !== 'reloaded'),
  async handle({ store }) {
    const checked = [...(await askProcesses(store, 'check', { withinMs: ANSWERS_WITHIN_MS }))];
    const mistakes = checked.flatMap(([name, { mistake } = {}]) => (mistake ? { name, message: mistake } : []));
    if (mistakes.length > 0)
      throw new OperationError(400, `${byProcess(mistakes, checked.length)}\n${NOTHING_CHANGED}`);
    const silent = checked.flatMap(([name, outcome]) => (outcome ? [] : name));
    if (silent.length === checked.length)
      throw new OperationError(503, `No process answered: Control may be starting or stopping. ${NOTHING_CHANGED}`);

    const outcomes = await askProcesses(store, 'apply', { withinMs: ANSWERS_WITHIN_MS, silent });
    const processes = [...outcomes].map(([name, outcome]) => viewOf(name, outcome));
    return { processes, message: byProcess(processes, processes.length) };
  },
});

function viewOf(name: string, outcome: ReloadOutcome | undefined): ProcessView {
  const unchanged = { name, applied: [], needRestart: [] };
  if (!outcome) return { ...unchanged, state: 'silent', message: SILENT };
  const { mistake, reloaded: applied, needRestart } = outcome;
  if (mistake) return { ...unchanged, state: 'refused', message: `${mistake}\n${NOTHING_CHANGED}` };
  return { name, state: 'reloaded', applied, needRestart, message: describeReload(outcome).join('\n') };
}

/** Processes that say the same share a heading, and the only one needs none. */
function byProcess(answers: { name: string; message: string }[], processes: number): string {
  const groups = [...Map.groupBy(answers, ({ message }) => message)].map(([message, group]) => {
    const names = group.map(({ name }) => name).sort();
    return processes > 1 ? `${names.join(', ')}:\n${message.replace(/^/gm, '  ')}` : message;
  });
  return groups.sort().join('\n');
}
