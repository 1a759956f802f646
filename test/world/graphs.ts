import { stringify } from 'yaml';
import { done, run, turns } from './scripts.ts';

export const block = (graph) => `Do both parts.\n\n\`\`\`control-graph\n${stringify(graph)}\`\`\`\n`;

export const owner = (id, more = {}) => ({ id, role: 'domain-owner', objective: `The objective of ${id}`, ...more });
export const writer = (id, more = {}) => owner(id, { write: [`${id}/**`], ...more });
export const verifier = (id, needs, more = {}) => owner(id, { role: 'verifier', needs, ...more });

export const reports = (fields = {}) => ({ result: { status: 'done', summary: 'Done.', ...fields } });
export const accepts = () => reports({ verdict: 'accept' });
export const proposes = (graph) => ({ result: { status: 'graph', summary: '', graph } });
export const WRITE = 'mkdir -p $CONTROL_NODE && echo "by $CONTROL_NODE" >> $CONTROL_NODE/work';

export function nodeOf(call) {
  return /^You are the node "(.+?)"/.exec(call.prompts[0])?.[1] ?? 'coordinator';
}

/** A script for each node. Without one, a verifier accepts, a writer writes in its folder, and the others are done. */
export function nodeScripts(scripts = {}) {
  return (call) => {
    const [prompt] = call.prompts;
    if (scripts[nodeOf(call)]) return scripts[nodeOf(call)](call);
    if (prompt.includes('(verifier) in the work')) return accepts();
    return prompt.includes('- Write only:') ? turns([run(WRITE), done()])(call) : done();
  };
}

/** Labels an Issue that has these nodes. */
export async function withGraph(world, nodes, scripts, options = {}) {
  return asGraph(await world.label('Split work', { body: block({ nodes }), agent: nodeScripts(scripts), ...options }));
}

export function asGraph(issue) {
  const states = async () => Object.fromEntries((await issue.status()).nodes.map(({ id, state }) => [id, state]));
  return Object.assign(issue, {
    callsOf: (node) => issue.calls.filter((call) => nodeOf(call) === node),
    /** How many sessions each node has had. */
    async sessions() {
      const byNode = Object.groupBy((await issue.record()).spend, ({ role }) => role.id ?? role.kind);
      return Object.fromEntries(Object.entries(byNode).map(([node, sessions]) => [node, sessions.length]));
    },
    shows: (expected) => issue.world.eventually(async () => expect(await states()).toMatchObject(expected)),
    file: (path) => issue.git('show', `${issue.branch}:${path}`),
    moveBase: (path, content) => issue.github.as('colleague').commitFile(issue.repo, { path, content }),
  });
}
