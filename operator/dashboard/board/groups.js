/** @import { Filter } from '../address.js' */
/** @import { Api, Issue, Phase, Reply } from '../api.js' */

/** @typedef {{ name: string, phases?: Phase[], whenEmpty?: string }} Group without `phases`, it is the inbox */
/** @typedef {{ group: Group, issues: Issue[], total: number }} Listed */

/** @type {Group} */
const INBOX = { name: 'Needs you', whenEmpty: 'Nothing needs you.' };

/** @type {(Group & { phases: Phase[] })[]} An empty group with no `whenEmpty` is left out. */
const OTHERS = [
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
 * @param {Filter} filter
 * @param {(group: Group) => number} wanted
 * @returns {Promise<Listed[]>}
 */
export async function readGroups(api, filter, wanted) {
  const { issues, inbox, next } = await api.read('status', { ...filter, limit: PAGE });
  const [waiting, others] = [
    issues.filter((issue) => issue.waitsForPerson),
    issues.filter((issue) => !issue.waitsForPerson),
  ];
  const rest = { ...filter, inbox: 'false' };
  // A long queue would fill the first page, and hide the groups after it.
  const totals = next ? (await api.read('status', { ...rest, limit: 1 })).counts : undefined;
  /**
   * @param {Issue[]} known
   * @param {Record<string, string | undefined>} query
   * @param {number} count
   */
  const atLeast = (known, query, count) => (known.length >= count ? known : readPages(api, query, count));

  const groups = OTHERS.map(async (group) => {
    const phases = group.phases.map(async (phase) => {
      const known = others.filter((issue) => issue.phase === phase);
      const total = totals ? (totals[phase] ?? 0) : known.length;
      return { total, issues: await atLeast(known, { ...rest, phase }, Math.min(wanted(group), total)) };
    });
    const found = await Promise.all(phases);
    return {
      group,
      issues: found.flatMap((each) => each.issues),
      total: found.reduce((sum, each) => sum + each.total, 0),
    };
  });
  const [first, later] = await Promise.all([
    atLeast(waiting, { ...filter, inbox: 'true' }, Math.min(wanted(INBOX), inbox)),
    Promise.all(groups),
  ]);
  // An Issue that moved between two of the requests is in both.
  const seen = new Set();
  return [{ group: INBOX, issues: first, total: inbox }, ...later].map((listed) => ({
    ...listed,
    issues: listed.issues.filter(({ workflowId }) => !seen.has(workflowId) && seen.add(workflowId)),
  }));
}

/**
 * @param {Api} api
 * @param {Record<string, string | undefined>} query
 * @param {number} count
 */
async function readPages(api, query, count) {
  /** @type {Issue[]} */
  const issues = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {Reply<'status'>} */
    const page = await api.read('status', { ...query, cursor, limit: Math.min(PAGE, count - issues.length) });
    issues.push(...page.issues);
    cursor = page.next;
  } while (cursor && issues.length < count);
  return issues;
}
