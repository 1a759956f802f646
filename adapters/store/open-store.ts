import { join } from 'node:path';
import type { Config } from '../../config/control-schema.ts';
import { ServerDownError, SetupError } from '../../core/errors.ts';
import { keys } from '../../core/store-keys.ts';
import { connectionFault } from '../network/advice.ts';
import { openFolderStore } from './folder-store.ts';
import { checkFormat, FORMAT_FILE, FORMAT_VERSION, isVersion } from './format-version.ts';
import { isTransient } from './s3-errors.ts';
import type { Store, StoreLocation } from './store.ts';

/** The store that control.yaml names. It repairs a damaged document as that is read. */
export function openOwnStore(config: Config, warn: (message: string) => void): Promise<Store> {
  const { s3, path = join(config.data_dir, 'store') } = config.store;
  return openStore(s3 ? { s3 } : { path }, { config, warn });
}

export async function openStore(location: StoreLocation, repair?: Store['repair']): Promise<Store> {
  const place = `the store at ${'path' in location ? location.path : `s3://${location.s3.bucket}/${location.s3.prefix}`}`;
  try {
    const store = await openBackend(location);
    const format = await store.read(FORMAT_FILE);
    // Each record has a format of its own, so a newer Control's are safe even so.
    const isDamaged = format !== undefined && !isVersion(format) && (await store.list(keys.repositories)).length > 0;
    if (isDamaged) repair?.warn(`The stored file ${FORMAT_FILE} was damaged, and is written again.`);
    if (format === undefined || isDamaged) await store.write(FORMAT_FILE, `${FORMAT_VERSION}\n`);
    else checkFormat(format, place);
    return Object.assign(store, { repair });
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const setting = 'path' in location ? 'store.path or data_dir' : 'store.s3 and its credentials';
    const Failure = 's3' in location && isTransient(error) ? ServerDownError : SetupError;
    throw new Failure(`Cannot open ${place} (${connectionFault('the store', error)}). Check ${setting}.`, {
      cause: error,
    });
  }
}

async function openBackend(location: StoreLocation): Promise<Store> {
  if ('path' in location) return openFolderStore(location.path);
  // The AWS SDK is slow to load, and most installations never need it.
  const { openS3Store } = await import('./s3-store.ts');
  return openS3Store(location.s3);
}
