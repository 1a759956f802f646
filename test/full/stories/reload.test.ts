import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toMerged } from 'es-toolkit';
import { stringify } from 'yaml';
import { reportProcess } from '../../../adapters/store/reloads.ts';
import { useShell } from '../../cli/launch.ts';
import { inOrder } from '../../support/in-order.ts';
import { startRegistry } from '../../support/npm-registry.ts';
import { freePort } from '../../support/ports.ts';
import { testWithinOneDay } from '../../support/same-day.ts';
import { midTurn } from '../../world/interruptions.ts';
import { Operator } from '../../world/operator.ts';
import { done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SECRETS, SHOP, useWorld } from '../../world/world.ts';

const SITE = 'acme/site';
const TOKEN = 'planted-registry-token';
const shell = useShell();

/** What an operator does to one world. */
function operate(world) {
  const api = new Operator(world);
  const command = (args, file = world.configFile) => shell.run([...args, '--config', file], { env: world.env });
  const write = (change = {}, file = world.configFile) =>
    writeFileSync(file, stringify(toMerged(world.config, change)));
  return {
    api,
    command,
    write,
    about: async () => (await api.get('about')).body,
    logs: (text) => world.eventually(() => expect(world.log.join('\n')).toContain(text)),
    async reload(change) {
      world.config = toMerged(world.config, change);
      write();
      const { status, body } = await api.post('reload');
      expect({ status, body }).toMatchObject({ status: 200, body: { processes: [{ state: 'reloaded' }] } });
      return body.message;
    },
    async doctor() {
      const { stdout } = await command(['doctor', '--quick', '--json']);
      for (const secret of [...Object.values(SECRETS), TOKEN]) expect(stdout).not.toContain(secret);
      return JSON.parse(stdout).checks.filter(({ name }) => name === 'settings');
    },
  };
}

describe('a Control in one process', () => {
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  const world = useWorld(async ({ dir }) => {
    registry = await startRegistry({ token: TOKEN });
    mkdirSync(join(dir, 'shared'));
    writeFileSync(join(dir, 'shared/readme'), 'for all to read\n');
    return {
      repos: { [SHOP]: shop(), [SITE]: shop('verify: [sh check.sh]\n', registry.files) },
      start: false,
      config: { limits: { sessions: 1 }, sandbox: { read_paths: [join(dir, 'shared')] } },
    };
  });
  beforeAll(async () => {
    world.config.repos = [SHOP];
    await world.start();
  });
  afterAll(() => registry.close());
  const { api, command, write, about, logs, reload, doctor } = operate(world);
  const issues = {};
  const step = inOrder();

  step('doctor ignores a comment, and notices a changed setting', async () => {
    issues.running = await midTurn(world, 'Runs through it all', { labels: ['agent:pi'] });
    writeFileSync(world.configFile, `# A remark\n${readFileSync(world.configFile, 'utf8')}`);
    expect(await doctor()).toMatchObject([{ status: 'ok' }]);

    write({ budget: { repairs: 1 } });
    expect(await doctor()).toMatchObject([
      { status: 'warn', detail: expect.stringMatching(/: budget\.repairs$/), fix: 'Run "agent-control reload".' },
    ]);
  });

  step('a mistake is reported, and changes nothing', async () => {
    const before = await about();
    const agents = { lab: { kind: 'pi', model: 'm', endpoint: 'lab' } };
    const lab = (key) => ({ agents, endpoints: { lab: { url: world.model.url, api: 'openai-chat', ...key } } });
    for (const [mistake, cause] of [
      [{ budget: { repairs: 'many' } }, 'budget.repairs'],
      [lab({ key_file: 'lost-key' }), 'lost-key'],
      [{ registries: { npm: { url: registry.url, token_env: 'UNSET' } } }, 'registries.npm has no token'],
    ]) {
      write({ repos: [SHOP, SITE], ...mistake });
      expect(await api.post('reload')).toEqual({ status: 400, body: { error: expect.stringContaining(cause) } });
    }
    write(lab({ key_env: 'UNSET' }));
    expect(await command(['reload'])).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/^endpoints\.lab has no key: set UNSET.*\nNothing was reloaded/),
    });

    writeFileSync(world.configFile, 'repos: [acme/shop\n');
    world.control.signal('SIGHUP');
    await logs(`the old settings stay in force. ${world.configFile}:2:`);
    expect(await about()).toEqual(before);
  });

  step('a new repository, agent, price, registry and limit take effect beside the running session', async () => {
    const look = `cat ${world.dir}/shared/*; npm view add-numbers dist.tarball`;
    const agent = turns([run(look), run(FIX), done(`It was ${TOKEN} all along.`)]);
    const issue = await world.label('Labelled before', { repo: SITE, labels: ['agent:lab'], agent });
    await world.github.webhooksSettled();
    writeFileSync(join(world.dir, 'shared/model-key'), SECRETS.MODEL_KEY);
    writeFileSync(join(world.dir, 'shared/npm-token'), TOKEN);

    const message = await reload({
      repos: [SHOP, SITE],
      agents: { lab: { kind: 'pi', model: 'lab-model', endpoint: 'lab' } },
      endpoints: { lab: { url: world.model.url, api: 'openai-chat', key_file: 'shared/model-key' } },
      prices: { 'lab-model': { input: 1000, output: 1000 } },
      registries: { npm: { url: registry.url, token_file: 'shared/npm-token' } },
      limits: { sessions: 3 },
      budget: { usd_per_issue: 500, usd_per_day: 5000 },
    });

    expect(message).toBe(
      'Applied: agents.lab, budget.usd_per_day, budget.usd_per_issue, endpoints.lab, limits.sessions, prices.lab-model, registries.npm, repos.',
    );
    expect(await about()).toMatchObject({ repos: [SHOP, SITE], agents: ['codex', 'pi', 'lab'] });
    expect(await issue.reaches('in-review')).toContain('of $500');
    const { model, outputs, raw } = issue.calls.at(-1);
    expect(model).toBe('lab-model');
    expect(outputs[0]).toContain('for all to read');
    expect(outputs[0]).toContain(`${registry.url}/add-numbers`);
    for (const secret of [TOKEN, SECRETS.MODEL_KEY]) expect(raw).not.toContain(secret);
    expect(issue.pulls[0].body).toContain('all along');
    expect(issue.pulls[0].body).not.toContain(TOKEN);
    const [{ tokens, costUsd }] = (await api.get('status', { issue: issue.name })).body.issues;
    expect(costUsd).toBeCloseTo(tokens / 1000);
    expect(await world.queue()).toMatchObject({ limits: { sessions: 3 }, hosts: [{ capacity: 3 }] });
    issues.onSite = issue;
  });

  step('a key that needs a restart is named, and the rest is applied', async () => {
    const listen = { api: `127.0.0.1:${await freePort()}` };
    write({ listen, default_agent: 'lab' });

    expect(await command(['reload'])).toEqual({
      code: 0,
      stdout: 'Applied: default_agent.\nNeeds a restart, and is as it was until then: listen.api.\n',
      stderr: '',
    });

    expect(await about()).toMatchObject({ defaultAgent: 'lab' });
    expect(await doctor()).toMatchObject([
      { status: 'warn', detail: expect.stringMatching(/: listen\.api$/), fix: 'Restart Control.' },
    ]);
  });

  step('SIGHUP removes a repository and an agent, whose session still ends as it began', async () => {
    const { running, onSite } = issues;
    world.config.repos = [SHOP];
    delete world.config.agents.pi;
    write();

    world.control.signal('SIGHUP');

    await logs('The settings were read again. Applied: agents.pi, default_agent, repos.');
    expect(await onSite.ends()).toMatchObject({ reason: expect.stringContaining("not among the operator's repos") });
    expect(await running.settles()).toMatchObject({ phase: 'working' });
    running.script.answer();
    await running.reaches('in-review', 'Sessions: 1 of');
    expect(running.calls.map(({ prompts }) => prompts.length)).toEqual([1, 1, 1]);
    expect(await running.record()).toMatchObject({ lastAttempt: 1 });
  });

  step('a lowered budget stops a running session, and a raised one serves the next retry', async () => {
    const issue = await midTurn(world, 'Is cut short');
    await reload({ budget: { tokens_per_issue: 10 } });
    issue.script.answer();
    await issue.reaches('needs-you', /token budget: .* of 10 tokens/);

    await reload({ budget: { tokens_per_issue: 1_000_000 } });
    await issue.comment('/control retry');
    await issue.reaches('in-review');
  });

  describe('then', () => {
    step.beforeAll();

    testWithinOneDay('a raised daily budget lifts its pause', async () => {
      await (await world.label('Spends today')).reaches('in-review');
      await reload({ budget: { tokens_per_day: 10 } });
      const issue = await world.label('Waits for the budget');
      await issue.reaches('queued', 'budget.tokens_per_day');

      await reload({ budget: { tokens_per_day: 10_000_000 } });
      await issue.reaches('in-review');
    });
  });
});

describe('a Control of serve and a worker', () => {
  const world = useWorld({ start: false });
  const { api, command, write, about, logs } = operate(world);
  const files = {};
  const writeBoth = (change) => Object.values(files).map((file) => write(change, file));
  let worker: Awaited<ReturnType<typeof world.spawn>>;
  const step = inOrder();

  step('a SIGHUP during start-up is carried out once it is ready', async () => {
    worker = await world.spawn('worker');
    files.worker = world.configFile;
    await logs('Each sandbox has these limits.');
    world.config.budget = { repairs: 1 };
    write();
    worker.signal('SIGHUP');

    await worker.ready;
    await logs('Applied: budget.repairs.');
    await world.start('serve');
    files.serve = world.configFile;
  });

  step('a mistake that only the worker can see leaves both as they were', async () => {
    const endpoints = { lab: { url: world.model.url, api: 'openai-chat', key_env: 'UNSET' } };
    writeBoth({ endpoints, agents: { lab: { kind: 'pi', model: 'm', endpoint: 'lab' } } });

    const { status, body } = await api.post('reload');

    expect(status).toBe(400);
    expect(body.error).toContain(`worker ${worker.host}:\n  endpoints.lab has no key`);
    expect(await about()).toMatchObject({ agents: ['codex', 'pi'] });
  });

  step('each reads its own file, and the answer says who did what', async () => {
    write({ default_agent: 'pi' }, files.serve);
    write({ limits: { sessions: 7 } }, files.worker);

    const { code, stdout } = await command(['reload']);

    expect(code).toBe(0);
    expect(stdout).toMatch(/^serve .*:\n {2}Applied: default_agent\.\nworker .*:\n {2}Applied: limits\.sessions\.\n$/);
    expect(await about()).toMatchObject({ defaultAgent: 'pi' });
    expect(await world.queue()).toMatchObject({ limits: { sessions: 7 } });
  });

  step('a process that does not answer is named, and one that has stopped is not', async () => {
    expect(await worker.stop()).toBe(0);
    await reportProcess(world.store, 'worker lost', {}, 3_600_000);

    const { code, stdout } = await command(['reload', '--json']);

    expect(code).toBe(1);
    const states = JSON.parse(stdout).processes.map(({ name, state }) => `${name}: ${state}`);
    expect(states.sort()).toEqual([expect.stringMatching(/^serve .*: reloaded$/), 'worker lost: silent']);
  });

  step('it goes on when its output is closed, as that of a terminal which hangs up', async () => {
    await world.control.stop();
    const serve = shell.start(['serve', '--config', files.serve], { env: world.env });
    await serve.prints('Control is ready.');
    serve.child.stderr.destroy();

    for (const agent of ['codex', 'pi']) {
      write({ default_agent: agent }, files.serve);
      serve.child.kill('SIGHUP');
      await world.eventually(async () => expect(await about()).toMatchObject({ defaultAgent: agent }));
    }
    serve.child.kill();
    expect(await serve.ended).toMatchObject({ code: 0 });
  });
});
