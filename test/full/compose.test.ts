import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { failedBubblewrap } from '../../adapters/sandbox/advice.ts';
import { loadConfig } from '../../config/load-config.ts';
import { inOrder } from '../support/in-order.ts';
import { startS3 } from '../support/s3.ts';
import { checkpointed, expectResumed, hostOf, midTurn } from '../world/interruptions.ts';
import { useWorld } from '../world/world.ts';

const ROOT = join(import.meta.dirname, '../..');
const read = (file) => readFileSync(join(ROOT, file), 'utf8');

describe('docker-compose.yml', () => {
  const JOBS = ['temporal-namespace', 'temporal-schema'];
  const PINNED = /:\d+\.\d+(\.\d+)?(-[a-z-]+)?$/;
  let services: Record<string, object>;

  beforeAll(() => {
    const args = ['--env-file', '/dev/null', 'config', '--format', 'json'];
    ({ services } = JSON.parse(execFileSync('docker-compose', args, { cwd: ROOT, encoding: 'utf8' })));
  });

  test('has PostgreSQL, Temporal, its UI, serve and workers that can be scaled', () => {
    expect(Object.keys(services).toSorted()).toEqual(
      [...JOBS, 'postgres', 'serve', 'temporal', 'temporal-ui', 'worker'].toSorted(),
    );
    expect(services.worker).toMatchObject({ scale: 2 });
    expect([services.worker.ports, services.worker.container_name, services.worker.hostname].filter(Boolean)).toEqual(
      [],
    );
  });

  test('pins every image', () => {
    const images = Object.values(services).map(({ image }) => image ?? /^FROM (\S+)/m.exec(read('Dockerfile'))[1]);
    for (const image of images) expect(image).toMatch(PINNED);
  });

  test('checks the health of all that keeps running, and starts nothing before what it needs is ready', () => {
    for (const [name, { healthcheck, depends_on = {} }] of Object.entries(services)) {
      expect([name, healthcheck?.test[0]]).toEqual([name, JOBS.includes(name) ? undefined : 'CMD']);
      for (const [needed, { condition }] of Object.entries(depends_on))
        expect(condition).toBe(JOBS.includes(needed) ? 'service_completed_successfully' : 'service_healthy');
    }
  });

  test('runs Control as a user without privileges', () => {
    for (const service of [services.serve, services.worker]) {
      expect(service).toMatchObject({ user: 'node', cap_drop: ['ALL'] });
      expect([service.privileged, service.cap_add]).toEqual([undefined, undefined]);
    }
    expect(read('Dockerfile').match(/^USER .*/gm)).toEqual(['USER node']);
  });

  test('publishes only the webhook port beyond loopback', async () => {
    const { listen, temporal, data_dir } = await loadConfig(join(ROOT, 'deploy/control.yaml'));
    const ports = Object.entries(services).flatMap(([name, { ports = [] }]) =>
      ports.map((port) => ({ name, ...port })),
    );

    expect(ports.filter(({ host_ip }) => host_ip !== '127.0.0.1')).toMatchObject([
      { name: 'serve', target: listen.webhooks.port },
    ]);
    expect(services.serve.healthcheck.test.at(-1)).toContain(`:${listen.api.port}/readyz`);
    expect(services['temporal-namespace'].environment).toEqual({
      TEMPORAL_ADDRESS: temporal.address,
      TEMPORAL_NAMESPACE: temporal.namespace,
    });
    expect(services.worker.volumes).toContainEqual(expect.objectContaining({ type: 'volume', target: data_dir }));
  });

  test('gives the workers, and only them, what Control says that bubblewrap needs', () => {
    const advised = [...failedBubblewrap('not permitted').matchAll(/--security-opt ([\w=]+)/g)].map(([, each]) => each);

    expect(advised).toHaveLength(3);
    expect(services.worker).toMatchObject({ init: true, security_opt: expect.arrayContaining(advised) });
    const { worker, ...others } = services;
    expect(JSON.stringify(others)).not.toContain('unconfined');
  });

  test('mounts and copies only files that exist, and the build sees no others', () => {
    const mounts = Object.values(services).flatMap(({ volumes = [] }) => volumes.filter(({ type }) => type === 'bind'));
    const copied = [...read('Dockerfile').matchAll(/^COPY (.+) \S+$/gm)].flatMap(([, paths]) => paths.split(' '));
    const paths = [...mounts.map(({ source }) => source), ...copied.map((path) => join(ROOT, path))];

    expect(paths.filter((path) => !existsSync(path))).toEqual([]);
    const rules = read('.dockerignore').match(/^[^#\n].*/gm);
    expect([rules[0], ...rules.slice(1).toSorted()]).toEqual(['*', ...copied.map((path) => `!${path}`).toSorted()]);
  });
});

describe('the same topology as plain processes, with the store in S3', () => {
  let s3: Awaited<ReturnType<typeof startS3>>;
  const world = useWorld(async () => {
    s3 = await startS3();
    const store = s3.location();
    const { credentials, ...location } = store.s3;
    return {
      start: false,
      store,
      env: {
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
      },
      config: {
        store: { s3: location },
        host: { capacity: 1 },
        recovery: { heartbeat_timeout: '4s', host_timeout: '5s', checkpoint_every: '1s' },
      },
    };
  });
  afterAll(() => s3.stop());
  const isHealthy = (dataDir) => spawnSync(join(ROOT, 'deploy/worker-health'), [dataDir]).status === 0;
  let workers = [];

  const step = inOrder();

  step("the namespace job makes Control's namespace, and can be run again", async () => {
    delete world.config.store.path;
    world.config.temporal.namespace += '-control';
    const { address, namespace } = world.config.temporal;
    const env = { PATH: process.env.PATH, HOME: world.dir, TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };

    for (let runs = 0; runs < 2; runs++) execFileSync('sh', [join(ROOT, 'deploy/temporal/namespace.sh')], { env });

    await world.temporal.connection.close();
    await world.connect();
    const { config } = await world.temporal.workflowService.describeNamespace({ namespace });
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(30 * 86_400);
  });

  step('serve and two workers that share one data_dir pass their health checks', async () => {
    await world.start('serve');
    expect((await fetch(`http://${world.config.listen.api}/readyz`)).status).toBe(200);
    expect(isHealthy(world.config.data_dir)).toBe(false);

    workers = [await world.spawn('worker'), await world.spawn('worker')];
    await Promise.all(workers.map(({ ready }) => ready));

    expect(isHealthy(world.config.data_dir)).toBe(true);
    const names = [1, 2].map((index) =>
      readFileSync(join(world.config.data_dir, `hosts/${index}/name`), 'utf8').trim(),
    );
    expect(workers.map(({ host }) => host).toSorted()).toEqual(names.toSorted());
  });

  step('each worker runs a session, and one finishes both when the other is killed', async () => {
    const issues = await Promise.all([
      midTurn(world, 'With Codex'),
      midTurn(world, 'With Pi', { labels: ['agent:pi'] }),
    ]);
    const [moved, stays] = issues;
    const [lost, kept] = await Promise.all(issues.map(hostOf));
    expect(lost).not.toBe(kept);
    await checkpointed(moved);

    await workers.find(({ host }) => host === lost).kill();
    moved.script.goOn();
    stays.script.answer();

    await stays.reaches('in-review', '✅ verify');
    await expectResumed(moved);
    expect(await hostOf(moved)).toBe(kept);
    expect(existsSync(join(world.config.data_dir, 'store'))).toBe(false);
  });

  step("a worker's health check fails once it is silent, whatever other containers report", async () => {
    await Promise.all(workers.map((worker) => worker.kill()));
    const { data_dir: dataDir } = world.config;
    const longAgo = new Date(Date.now() - 120_000);
    for (const index of [1, 2]) utimesSync(join(dataDir, `hosts/${index}/alive`), longAgo, longAgo);
    mkdirSync(join(dataDir, 'hosts/3'));
    writeFileSync(join(dataDir, 'hosts/3/alive'), 'another-container\n');

    expect(isHealthy(dataDir)).toBe(false);
  });
});
