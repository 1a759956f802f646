// Downloads the images that people have attached on GitHub. No token is ever sent along.

import { posix } from 'node:path';
import { decodeHTML } from 'entities';
import { retry } from 'es-toolkit';
import { z } from 'zod';
import type { Image } from '../../core/issue/conversation.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';

/** In base64 it stays under 5 MB, which is the most that Anthropic takes. */
export const MAX_IMAGE_BYTES = 3.5 * 1024 * 1024;
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MAX_REDIRECTS = 3;
const RETRIES = 2;
const GITHUB_COM_HOSTS = [
  'user-images.githubusercontent.com',
  'private-user-images.githubusercontent.com',
  'github-production-user-asset-6210df.s3.amazonaws.com',
];
const ATTACHMENT_PATH = /^\/(user-attachments\/assets|storage\/user|[\w.-]+\/[\w.-]+\/assets\/\d+)\//;
const rendered = z.object({ body_html: z.string().nullish() });

/** `site` is where the repository's pages are. */
export function isAttachment(address: string, site: URL): boolean {
  const url = URL.parse(address);
  if (!url || url.username || url.password) return false;
  if (url.origin === site.origin) return ATTACHMENT_PATH.test(url.pathname);
  const hosts = site.host === 'github.com' ? GITHUB_COM_HOSTS : [`media.${site.host}`];
  return url.protocol === 'https:' && hosts.includes(url.host);
}

export interface Attachment {
  address: string;
  site: URL;
  /** The path in the API of the Issue, comment or review that shows it. */
  shownIn: string;
}

/** Returns the image, or why it is left out. */
export async function downloadImage(
  api: RepoApi,
  attachment: Attachment,
  signal: AbortSignal,
): Promise<Image | string> {
  const { address, site } = attachment;
  if (!isAttachment(address, site)) return 'it is not attached on GitHub, and Control fetches from nowhere else';
  const found = await download(address, site, signal);
  if (typeof found !== 'number') return found;
  const signed = await signedAddress(api, attachment);
  const again = signed ? await download(signed, site, signal) : found;
  return typeof again === 'number' ? `GitHub answered ${again}` : again;
}

/** A private repository's attachment needs the signature that the rendered text has, which lasts a few minutes. */
async function signedAddress(api: RepoApi, { address, site, shownIn }: Attachment): Promise<string | undefined> {
  const html = (await unlessStatus([404, 410], api.getRendered(shownIn, rendered)))?.body_html ?? '';
  const id = posix.parse(new URL(address).pathname).name;
  const addresses = [...html.matchAll(/<img [^>]*?\bsrc="([^"]+)"/g)].map(([, source = '']) => decodeHTML(source));
  return addresses.find((each) => each !== address && isAttachment(each, site) && new URL(each).pathname.includes(id));
}

/** A number is the status with which GitHub refused. */
function download(address: string, site: URL, signal: AbortSignal): Promise<Image | string | number> {
  return retry(() => follow(address, site, signal), { retries: RETRIES, delay: 200, signal }).catch(
    () => 'it could not be downloaded',
  );
}

async function follow(
  address: string,
  site: URL,
  signal: AbortSignal,
  redirects = 0,
): Promise<Image | string | number> {
  const response = await fetch(address, { redirect: 'manual', signal });
  const { ok, status, headers, body } = response;
  const type = headers.get('content-type')?.split(';')[0]?.trim() ?? '';
  if (ok && body && IMAGE_TYPES.includes(type)) return readImage(type, body);
  await body?.cancel();
  if (ok) return 'it is not a PNG, JPEG, GIF or WebP image';
  if (status >= 500) throw new Error(`GitHub answered ${status}`);
  const next = URL.parse(headers.get('location') ?? '', address)?.href ?? '';
  const isFollowed = headers.has('location') && redirects < MAX_REDIRECTS && isAttachment(next, site);
  return isFollowed ? follow(next, site, signal, redirects + 1) : status;
}

async function readImage(type: string, body: AsyncIterable<Uint8Array>): Promise<Image | string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_IMAGE_BYTES) return `it is larger than ${MAX_IMAGE_BYTES / 1024 / 1024} MiB`;
    chunks.push(chunk);
  }
  return { type, data: Buffer.concat(chunks).toString('base64') };
}
