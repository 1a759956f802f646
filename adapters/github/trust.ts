import { memoize } from 'es-toolkit';
import { z } from 'zod';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';

/** A deleted account is null. */
export const actor = z.object({ login: z.string(), type: z.string() }).nullable();
export type Actor = z.output<typeof actor>;

const access = z.object({ permission: z.string() });

export type Trust = (actor: Actor) => Promise<boolean>;

/** Who may steer: people with write access, and listed bots. Answers are kept only for one reading of an Issue. */
export function createTrust(api: RepoApi, trustedBots: string[]): Trust {
  const botName = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, '');

  const canWrite = memoize(async (username: string): Promise<boolean> => {
    const found = await unlessStatus([404], api.get('/collaborators/{username}/permission', { username }, access));
    return found?.permission === 'admin' || found?.permission === 'write';
  });

  return async (actor) => {
    if (!actor) return false;
    if (actor.type === 'Bot') return trustedBots.map(botName).includes(botName(actor.login));
    return canWrite(actor.login);
  };
}

export function loginOf(actor: Actor): string {
  return actor?.login ?? 'ghost';
}

export function authorOf(actor: Actor): { by: string; bot: boolean } {
  return { by: loginOf(actor), bot: actor?.type === 'Bot' };
}
