/** @import { Api, Issue, Phase, Reply } from '../api.js' */

/** @typedef {{ name: string, phases: Phase[], whenEmpty?: string }} Group */
/** @typedef {{ issues: Issue[], counts: Reply<'status'>['counts'] }} Listing */

/** @type {Group[]} An empty group with no `whenEmpty` is left out. */
export const GROUPS = [
  { name: 'Needs you', phases: ['needs-you'], whenEmpty: 'Nothing needs you.' },
  { name: 'Running', phases: ['working', 'verifying', 'merging'], whenEmpty: 'No agent is running.' },
  { name: 'Queued', phases: ['queued', 'blocked'] },
  { name: 'In review', phases: ['in-review'] },
  { name: 'Delivered', phases: ['done'] },
  { name: 'Stopped', phases: ['stopped'] },
];

const PAGE = 50;

/**
 * Reads at least as many Issues of each group as are wanted.
 * @param {Api} api
 * @param {(group: Group) => number} wanted
 * @returns {Promise<Listing>}
 */
export async function readGroups(api, wanted) {
  const { issues, counts, next } = await api.read('status', { limit: PAGE });
  if (!next) return { issues, counts };
  // A long queue would fill the first page, and hide the groups after it.
  const lists = GROUPS.flatMap((group) =>
    group.phases.map((phase) => {
      const known = issues.filter((issue) => issue.phase === phase);
      const count = Math.min(wanted(group), counts[phase] ?? 0);
      return known.length >= count ? known : readPhase(api, phase, count);
    }),
  );
  // An Issue that moved between two of the requests is in both.
  const byId = new Map((await Promise.all(lists)).flat().map((issue) => [issue.workflowId, issue]));
  return { issues: [...byId.values()], counts };
}

/**
 * @param {Api} api
 * @param {Phase} phase
 * @param {number} count
 */
async function readPhase(api, phase, count) {
  /** @type {Issue[]} */
  const issues = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {Reply<'status'>} */
    const page = await api.read('status', { phase, cursor, limit: Math.min(PAGE, count - issues.length) });
    issues.push(...page.issues);
    cursor = page.next;
  } while (cursor && issues.length < count);
  return issues;
}
