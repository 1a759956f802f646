import { randomUUID } from 'node:crypto';
import type { GitHub } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import type { Call, Incoming, Reply } from './route.ts';

const SIGNATURE_LASTS_MS = 5 * 60_000;
const ADDRESS = /\/user-attachments\/assets\/([\w-]+)/;

/** Returns the address that a text would have for it. */
export function attach(gh: GitHub, repo: Repository, bytes: Buffer, type: string): string {
  const id = randomUUID();
  gh.attachments.set(id, { bytes, type, isPublic: repo.private === false });
  return `${gh.web}/user-attachments/assets/${id}`;
}

function signedAddress(gh: GitHub, id: string): string {
  const signature = randomUUID();
  gh.attachmentSignatures.set(signature, { id, expiresAtMs: Date.now() + SIGNATURE_LASTS_MS });
  return `${gh.web}/storage/user/1/files/${id}.png?v=1&jwt=${signature}`;
}

/** Where a page finds the image, if the address is an attachment's. */
export function attachedImage(gh: GitHub, address: string): string | undefined {
  const id = address.startsWith(`${gh.web}/`) && ADDRESS.exec(address)?.[1];
  return id && gh.attachments.has(id) ? signedAddress(gh, id).slice(gh.web.length) : undefined;
}

/** Adds `body_html` for a caller who asks for it. Of all Markdown, only the attachments are rendered. */
export function withHtml({ gh, headers }: Call, rendered: Json): Json {
  if (!/\.(full|html)\+json/.test(headers.accept ?? '')) return rendered;
  const ids = [...String(rendered.body ?? '').matchAll(new RegExp(ADDRESS, 'g'))].map(([, id = '']) => id);
  const images = ids.map((id) => `<img alt="" src="${signedAddress(gh, id).replace('&', '&amp;')}">`);
  return { ...rendered, body_html: `<p>${images.join('')}</p>` };
}

/** A private repository's attachment opens to no token, only to a signed address. */
export function showAttachment(gh: GitHub, { url }: Incoming): Reply | undefined {
  const id = ADDRESS.exec(url.pathname)?.[1];
  if (id)
    return gh.attachments.get(id)?.isPublic
      ? { status: 302, headers: { location: signedAddress(gh, id) } }
      : { status: 404, raw: 'Not Found' };
  if (!url.pathname.startsWith('/storage/user/')) return undefined;
  const signed = gh.attachmentSignatures.get(url.searchParams.get('jwt') ?? '');
  const file = signed && Date.now() < signed.expiresAtMs ? gh.attachments.get(signed.id) : undefined;
  if (!file) return { status: 404, raw: 'Not Found' };
  // An SVG file can hold a script.
  return { raw: file.bytes, headers: { 'content-type': file.type, 'content-security-policy': "default-src 'none'" } };
}
