import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { openStore } from '../../adapters/store/open-store.ts';
import { eventually } from './eventually.ts';
import { freePort } from './ports.ts';

// Takes unsigned requests, for tests that alter them on the way.
const OPEN_BUCKET = 'open';

/** A real S3 server (SeaweedFS) on loopback. Each `location()` is a new, empty store in its bucket. */
export async function startS3() {
  const dir = await mkdtemp(join(tmpdir(), 's3-'));
  const credentials = { accessKeyId: 'control', secretAccessKey: randomUUID() };
  const keys = [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }];
  const identities = [
    { name: 'control', credentials: keys, actions: ['Admin', 'Read', 'Write', 'List'] },
    { name: 'anonymous', actions: ['Read', 'Write', 'List'].map((action) => `${action}:${OPEN_BUCKET}`) },
  ];
  await writeFile(join(dir, 's3.json'), JSON.stringify({ identities }));

  const port = await freePort();
  const args = [
    ...['server', '-s3', `-dir=${dir}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false'],
    ...['-master.volumeSizeLimitMB=64', '-volume.max=32', '-volume.minFreeSpace=10MiB'],
    ...[`-s3.port=${port}`, '-s3.port.iceberg=0', `-s3.config=${dir}/s3.json`],
    ...[`-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
  ];
  for (const flag of ['master.port', 'volume.port', 'filer.port']) args.push(`-${flag}=${await freePort()}`);
  for (const part of ['master', 'volume', 'filer', 's3']) args.push(`-${part}.port.grpc=${await freePort()}`);
  const env = { PATH: process.env.PATH, HOME: dir, TMPDIR: dir };
  const server = spawn('weed', args, { cwd: dir, env, stdio: 'ignore' });
  const closed = new Promise((resolve) => server.on('close', resolve));
  const stop = async () => {
    server.kill('SIGKILL');
    await closed;
    await rm(dir, { recursive: true });
    // SeaweedFS has no flag for the sockets between its own parts.
    for (const [, part, grpcPort] of args.join(' ').matchAll(/-(\w+)\.port\.grpc=(\d+)/g)) {
      await rm(`/tmp/seaweedfs-${part}-grpc-${grpcPort}.sock`, { force: true });
    }
  };

  const s3 = { bucket: 'control', region: 'us-east-1', endpoint: `http://127.0.0.1:${port}`, credentials };
  const location = () => ({ s3: { ...s3, prefix: `stores/${randomUUID()}` } });
  const client = new S3({ ...s3, credentials: { ...credentials }, forcePathStyle: true });
  try {
    await once(server, 'spawn');
    await eventually(() => client.createBucket({ Bucket: s3.bucket }));
    await client.createBucket({ Bucket: OPEN_BUCKET });
    // SeaweedFS holds back the first store's first write for about 20 seconds.
    await eventually(() => openStore(location()));
  } catch (error) {
    await stop();
    throw error;
  } finally {
    client.destroy();
  }
  return {
    ...s3,
    openBucket: OPEN_BUCKET,
    location: () => ({ s3: { ...s3, prefix: `stores/${randomUUID()}` } }),
    stop,
  };
}
