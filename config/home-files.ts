import { z } from 'zod';
import { AGENTS } from '../core/agent-kinds.ts';
import { text } from './fields.ts';

/** What Control itself keeps in an agent's home. */
export const RESERVED_IN_HOME = [
  '.agents',
  ...Object.values(AGENTS).flatMap(({ stateFolder, stateFiles, conversationFolder }) =>
    [...stateFiles, conversationFolder].map((name) => `${stateFolder}/${name}`),
  ),
];

function overlap(a: string, b: string): boolean {
  return `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
}

function problemWith(path: string, earlier: string[]): string | undefined {
  if (/^~|\p{Cc}/u.test(path) || path.split('/').some((step) => ['', '.', '..'].includes(step))) {
    return 'expected a path inside the home, such as .config/tool.json, with no "~", ".." or leading "/"';
  }
  const reserved = RESERVED_IN_HOME.find((each) => overlap(each.toLowerCase(), path.toLowerCase()));
  if (reserved) return `Control writes ${reserved} itself`;
  const other = earlier.find((each) => overlap(each, path));
  return other && `cannot be a file beside ${other}, because one is the other's folder`;
}

/** Host files, by the path that each gets in the agent's home. */
export const homeFiles = z.record(z.string(), text).superRefine((files, context) => {
  const paths = Object.keys(files);
  for (const [index, path] of paths.entries()) {
    const message = problemWith(path, paths.slice(0, index));
    if (message) context.addIssue({ code: 'custom', path: [path], message });
  }
});
