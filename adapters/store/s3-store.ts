import { randomBytes } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { type GetObjectCommandOutput, paginateListObjectsV2, S3, S3ServiceException } from '@aws-sdk/client-s3';
import { chunk, retry } from 'es-toolkit';
import { SetupError } from '../../core/errors.ts';
import { agentFor } from '../network/agents.ts';
import { saveFile } from './disk.ts';
import { FORMAT_FILE } from './format-version.ts';
import { isDenied, isRefusal } from './s3-errors.ts';
import {
  checkKey,
  enforcesConditions,
  folderPrefix,
  type S3Location,
  type Store,
  type StoredDocument,
  type StoredFile,
} from './store.ts';

const CONNECT_MS = 5_000;
const SILENCE_MS = 20_000;
const CALL_MS = 60_000;
const TRANSFER_MS = 15 * 60_000;
/** The SDK's own defaults, which an agent that is handed to it does not get. */
const SDK_AGENT = { keepAlive: true, maxSockets: 50 };
/** The SDK repeats other requests, but cannot read a stream twice. */
const UPLOAD_RETRIES = { retries: 2, delay: 500, shouldRetry: (error: unknown) => !isRefusal(error) };
const DELETES_PER_CALL = 1000;
const SWAPS_REMEMBERED = 64;

export async function openS3Store(location: S3Location): Promise<Store> {
  const store = new S3Store(location);
  // Before anything is written: the probe could not be removed.
  await store.isListed(FORMAT_FILE);
  if (await enforcesConditions(store)) return store;
  throw new SetupError(
    `The server of the bucket ${location.bucket} does not enforce conditional writes (If-Match and If-None-Match), ` +
      "so two hosts could overwrite each other's records. Set store.s3 to a server that does.",
  );
}

function within(ms: number): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(ms) };
}

function isConflict(error: unknown): error is S3ServiceException {
  const conflicts = ['PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey'];
  return error instanceof S3ServiceException && conflicts.includes(error.name);
}

class S3Store implements Store {
  readonly #client: S3;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor({ bucket, prefix, region: named, endpoint, credentials }: S3Location) {
    const region = named ?? (process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || 'us-east-1');
    this.#bucket = bucket;
    this.#prefix = folderPrefix(prefix.replace(/^\/+/, ''));
    const url = new URL(endpoint ?? `https://${bucket}.s3.${region}.amazonaws.com`);
    const agent = { [url.protocol === 'https:' ? 'httpsAgent' : 'httpAgent']: agentFor(url, SDK_AGENT) };
    this.#client = new S3({
      region,
      followRegionRedirects: true,
      endpoint,
      // The SDK annotates the object it is given.
      credentials: credentials && { ...credentials },
      forcePathStyle: endpoint !== undefined,
      // Many compatible servers do not know the trailing checksums that the SDK sends by default.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS, ...agent },
    });
  }

  async read(key: string): Promise<string | undefined> {
    return (await this.#get(key, CALL_MS))?.Body?.transformToString();
  }

  async write(key: string, text: string): Promise<void> {
    const request = { ...this.#object(key), Body: text, ContentLength: Buffer.byteLength(text) };
    await this.#client.putObject(request, within(CALL_MS));
  }

  async upload(key: string, path: string): Promise<void> {
    const object = this.#object(key);
    await retry(async () => {
      const source = await open(path);
      try {
        const request = { ...object, ContentLength: (await source.stat()).size, Body: source.createReadStream() };
        await this.#client.putObject(request, within(TRANSFER_MS));
      } finally {
        await source.close();
      }
    }, UPLOAD_RETRIES);
  }

  async download(key: string, path: string): Promise<boolean> {
    const body = (await this.#get(key, TRANSFER_MS))?.Body as Readable | undefined;
    if (body) await saveFile(path, body).finally(() => body.destroy());
    return body !== undefined;
  }

  async list(folder: string): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    for await (const { Contents = [] } of this.#pages(folder)) {
      for (const { Key = '', LastModified } of Contents) {
        if (!Key.endsWith('/')) files.push({ key: Key.slice(this.#prefix.length), modifiedAt: Number(LastModified) });
      }
    }
    return files.sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  async folders(folder: string): Promise<string[]> {
    const start = (this.#prefix + folderPrefix(folder)).length;
    const names: string[] = [];
    for await (const { CommonPrefixes = [] } of this.#pages(folder, '/')) {
      names.push(...CommonPrefixes.map(({ Prefix = '' }) => Prefix.slice(start, -1)));
    }
    return names.sort();
  }

  async remove(key: string): Promise<void> {
    const below = (await this.list(checkKey(key))).map((file) => ({ Key: this.#prefix + file.key }));
    for (const Objects of chunk(below, DELETES_PER_CALL)) {
      const request = { Bucket: this.#bucket, Delete: { Objects, Quiet: true } };
      const refused = (await this.#client.deleteObjects(request, within(CALL_MS))).Errors?.[0];
      if (refused) throw new Error(`S3 did not remove ${refused.Key}: ${refused.Message}`);
    }
    await this.#client.deleteObject(this.#object(key), within(CALL_MS));
  }

  async readDocument(key: string): Promise<StoredDocument | undefined> {
    const object = await this.#get(key, CALL_MS);
    if (!object) return undefined;
    if (!object.Body || !object.ETag) throw new Error(`S3 sent ${key} without its content or its ETag`);
    return { text: await object.Body.transformToString(), version: `${object.ETag} ${object.Metadata?.swaps ?? ''}` };
  }

  /** A document carries the ids of its latest swaps, newest first. A version is its ETag followed by those ids. */
  async swapDocument(key: string, version: string | undefined, text: string): Promise<boolean> {
    const [etag, ...earlier] = version?.trim().split(' ') ?? [];
    const swap = randomBytes(6).toString('hex');
    const request = {
      ...this.#object(key),
      ...(etag === undefined ? { IfNoneMatch: '*' } : { IfMatch: etag }),
      Body: text,
      ContentLength: Buffer.byteLength(text),
      Metadata: { swaps: [swap, ...earlier].slice(0, SWAPS_REMEMBERED).join(' ') },
    };
    try {
      await this.#client.putObject(request, within(CALL_MS));
      return true;
    } catch (error) {
      if (!isConflict(error)) throw error;
      if (error.$metadata.attempts === 1) return false;
    }
    // The SDK repeated the request, which may have lost to its own first try. False would then apply a change twice.
    const now = await this.#client.headObject(this.#object(key), within(CALL_MS));
    const swaps = now.Metadata?.swaps?.split(' ') ?? [];
    if (swaps.includes(swap)) return true;
    const reachesBack = swaps.length < SWAPS_REMEMBERED || swaps.includes(earlier[0] ?? '');
    if (reachesBack && now.ETag !== etag) return false;
    throw new Error(`S3's reply to a write of ${key} was lost, and the document does not show whether it was applied`);
  }

  #object(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + checkKey(key) };
  }

  async #get(key: string, ms: number, mayRepeat = true): Promise<GetObjectCommandOutput | undefined> {
    try {
      return await this.#client.getObject(this.#object(key), within(ms));
    } catch (error) {
      if (error instanceof S3ServiceException && error.name === 'NoSuchKey') return undefined;
      if (!(mayRepeat && isDenied(error))) throw error;
      // S3 hides that a key is missing from those who may list only a prefix. One that is listed may be a moment old.
      return (await this.isListed(key)) ? this.#get(key, ms, false) : undefined;
    }
  }

  async isListed(key: string): Promise<boolean> {
    const { Bucket, Key } = this.#object(key);
    try {
      const { Contents } = await this.#client.listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 }, within(CALL_MS));
      return Contents?.[0]?.Key === Key;
    } catch (error) {
      if (!isDenied(error)) throw error;
      throw new SetupError(
        `The credentials of store.s3 may not list s3://${Bucket}/${this.#prefix}. Allow them s3:ListBucket on the bucket, ` +
          'and s3:GetObject, s3:PutObject and s3:DeleteObject on its objects.',
      );
    }
  }

  #pages(folder: string, delimiter?: string): ReturnType<typeof paginateListObjectsV2> {
    const request = { Bucket: this.#bucket, Prefix: this.#prefix + folderPrefix(folder), Delimiter: delimiter };
    return paginateListObjectsV2({ client: this.#client }, request, within(TRANSFER_MS));
  }
}
