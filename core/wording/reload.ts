export const NOTHING_CHANGED = 'Nothing was reloaded, and the old settings stay in force.';

/** What one process's reload did, a sentence each. */
export function describeReload(done: {
  reloaded: string[];
  needRestart: string[];
  note?: string | undefined;
}): string[] {
  const { reloaded, needRestart, note } = done;
  return [
    reloaded.length > 0 && `Applied: ${reloaded.join(', ')}.`,
    needRestart.length > 0 && `Needs a restart, and is as it was until then: ${needRestart.join(', ')}.`,
    reloaded.length + needRestart.length === 0 && 'No setting has changed.',
    note,
  ].filter((sentence) => typeof sentence === 'string');
}
