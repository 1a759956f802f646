import { memoize } from 'es-toolkit';
import { z } from 'zod';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';

/** A deleted account is null. */
export const actor = z.object({ login: z.string(), type: z.string() }).nullable();
export type Actor = z.output<typeof actor>;

const access = z.object({ permission: z.string() });

/** The Apps that GitHub shows as `Copilot`. Listing that name lists them. */
const COPILOT_APPS = ['copilot-pull-request-reviewer', 'copilot-swe-agent'];

export type Trust = (actor: Actor) => Promise<boolean>;

/** Who may steer: people with write access, and listed bots. Answers are kept only for one reading of an Issue. */
export function createTrust(api: RepoApi, trustedBots: string[]): Trust {
  const botName = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, '');
  const bots = trustedBots.map(botName).flatMap((name) => (name === 'copilot' ? [name, ...COPILOT_APPS] : name));

  const canWrite = memoize(async (username: string): Promise<boolean> => {
    const found = await unlessStatus([404], api.get('/collaborators/{username}/permission', { username }, access));
    return found?.permission === 'admin' || found?.permission === 'write';
  });

  return async (actor) => {
    if (!actor) return false;
    if (actor.type === 'Bot') return bots.includes(botName(actor.login));
    return canWrite(actor.login);
  };
}

/** Several Apps comment inline as `Copilot`. The author of the comment's review says which one it was. */
export function inlineAuthor(shown: Actor, reviewer: Actor | undefined): Actor {
  return shown?.type === 'Bot' && shown.login === 'Copilot' && reviewer?.type === 'Bot' ? reviewer : shown;
}

export function loginOf(actor: Actor): string {
  return actor?.login ?? 'ghost';
}

export function authorOf(actor: Actor): { by: string; bot: boolean } {
  return { by: loginOf(actor), bot: actor?.type === 'Bot' };
}
