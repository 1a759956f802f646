import { hash } from 'node:crypto';
import type { Reply } from '../http/route.ts';
import { fullName } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { type Content, html, Markup } from './html.ts';
import { STYLE } from './style.ts';

const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${hash('sha256', STYLE, 'base64')}'`,
  "img-src 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

interface Frame {
  title: string;
  /** The title, if left out. */
  heading?: Content;
  repo?: Repository;
  status?: number;
  /** Its answer may redirect to any site, which `form-action` would stop. */
  hasForm?: boolean;
}

export function page({ title, heading = title, repo, status, hasForm }: Frame, ...content: Content[]): Reply {
  const { source } = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
<nav><a href="/">Local GitHub</a>${repo && html` / <a href="/${fullName(repo)}">${fullName(repo)}</a>`}</nav>
<main><h1>${heading}</h1>${content}</main>
`;
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': hasForm ? POLICY : `${POLICY}; form-action 'none'`,
    'referrer-policy': 'same-origin',
    'x-dns-prefetch-control': 'off',
  };
  return { status, raw: source, headers };
}

export function redirect(location: string): Reply {
  return { status: 302, headers: { location } };
}
