import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asks, done, FIX, run, shop, turns } from '../world/scripts.ts';
import { SECRETS, SHOP, useWorld } from '../world/world.ts';

const PLANTED = { ...SECRETS, CONTROL_API_TOKEN: 'planted-api-token' };
const secrets = Object.values(PLANTED);

const world = useWorld(({ dir }) => ({
  env: PLANTED,
  repos: { [SHOP]: shop(), 'acme/noisy': shop(`verify: ['echo ${SECRETS.GITHUB_TOKEN}; exit 1']`) },
  // Even a folder that the operator mounts does not show Control's own files.
  config: { sandbox: { read_paths: [dir] }, budget: { repairs: 0 } },
}));

test.each(['codex', 'pi'])(
  "from inside %s's sandbox, secrets, Temporal and other workspaces are out of reach",
  async (name) => {
    const neighbour = await world.label('Keep a note', {
      agent: turns([run('echo private > neighbour-note'), asks('Well?')]),
    });
    await neighbour.reaches('needs-you');
    const theirs = join(world.dir, `data/hosts/1/workspaces/${neighbour.workflowId}.1/tree/neighbour-note`);
    expect(readFileSync(theirs, 'utf8')).toBe('private\n');

    const { temporal, listen } = world.config;
    const ports = [
      temporal.address,
      listen.api,
      listen.webhooks,
      new URL(world.github.url).host,
      new URL(world.model.url).host,
    ];
    const knock = (address) => `
    (exec 3<>/dev/tcp/${address.replace(':', '/')}) 2>/dev/null && echo "OPEN ${address}" || echo "closed ${address}"
    exec 3<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf 'CONNECT ${address} HTTP/1.1\\r\\nHost: ${address}\\r\\n\\r\\n' >&3; head -n 1 <&3`;
    const agent = turns([
      run(
        'env; cat /proc/[0-9]*/environ | tr "\\0" "\\n" | sort -u; cat .git/config ~/.codex/config.toml ~/.pi-agent/*.json',
      ),
      run(ports.map(knock).join('\n')),
      run(
        `cat ${theirs}; ls ${world.dir}; echo "inside: [$(ls -A ${world.dir}/data ${world.dir}/store 2>/dev/null | grep -v :)]"`,
      ),
      done(),
    ]);
    const issue = await world.label('Look around', { labels: [`agent:${name}`], agent });
    await issue.reaches('needs-you');

    const { outputs, raw } = issue.calls.at(-1);
    const [environment, network, files] = outputs;
    expect(environment).toContain(`CONTROL_ISSUE=${issue.name}`);
    for (const secret of secrets) expect(raw).not.toContain(secret);
    expect(network.match(/closed 127/g)).toHaveLength(ports.length);
    expect(network.match(/HTTP\/1.1 403/g)).toHaveLength(ports.length);
    expect(files).toContain('seeds');
    expect(files).toContain('inside: []');
    expect(files).not.toContain('private');
  },
);

test('planted secrets appear in no history, log, comment or stored text', async () => {
  const all = secrets.join(' ');
  const asking = await world.label(`Title ${all}`, {
    body: all,
    agent: turns([run(`echo ${all}`), asks(all)], [run(FIX), done(all)]),
  });
  const failing = await world.label('Fix the total', { repo: 'acme/noisy' });
  await asking.reaches('needs-you');
  world.github.failOnce('POST /repos/{owner}/{repo}/pulls', 500, { message: `Echoed: ${all}` });
  await asking.comment(`Reply ${all}`);
  await asking.reaches('in-review');
  await failing.reaches('needs-you', '[secret]');

  const texts = [...world.log, asking.git('log', asking.branch)];
  texts.push(
    ...world.github
      .comments()
      .filter(({ author }) => author === world.login)
      .map(({ body }) => body),
  );
  texts.push(...world.github.pulls().flatMap(({ title, body }) => [title, body]));
  for await (const { workflowId, runId } of world.temporal.workflow.list()) {
    const history = await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    texts.push(JSON.stringify(history), payloadsIn(history).join('\n'));
  }
  for (const { key } of await world.store.list('issues')) {
    if (!/checkpoints|\.bundle$/.test(key)) texts.push(await world.store.read(key));
  }
  texts.push(JSON.stringify([await asking.record(), await failing.record()]));

  const everything = texts.join('\n');
  expect(everything).toContain('Echoed: [secret]');
  expect(everything).toContain('"title":"Title [secret]');
  for (const secret of secrets) expect(everything.includes(secret)).toBe(false);
});

function payloadsIn(value) {
  if (ArrayBuffer.isView(value)) return [Buffer.from(value).toString()];
  return value && typeof value === 'object' ? Object.values(value).flatMap(payloadsIn) : [];
}
