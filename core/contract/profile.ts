import type { Run } from '../record/record.ts';
import type { Budget, Settings } from '../settings.ts';

export const PROFILE_LABEL = 'profile:';

/** A named set of agent, model and budget. What it leaves out is as without it. */
export interface Profile {
  agent?: string | undefined;
  model?: string | undefined;
  budget: Partial<Pick<Budget, 'usd_per_issue' | 'tokens_per_issue' | 'sessions_per_issue' | 'session_time'>>;
}

export function profileNamed({ profiles }: Settings, name: string | undefined): Profile | undefined {
  return name !== undefined && Object.hasOwn(profiles, name) ? profiles[name] : undefined;
}

export function unknownProfile(name: string | undefined, settings: Settings): string | undefined {
  if (name === undefined || profileNamed(settings, name)) return undefined;
  const known = Object.keys(settings.profiles).join(', ') || 'none';
  return `There is no profile named "${name}". The operator has set up: ${known}.`;
}

/** The settings as they hold for one run. The model is the profile's agent's, and no other agent gets it. */
export function withProfile<Given extends Settings>(settings: Given, run: Run | undefined): Given {
  const profile = profileNamed(settings, run?.profile);
  if (!profile) return settings;
  const { agent: name = settings.default_agent, model, budget } = profile;
  const agent = settings.agents[name];
  const agents = agent && model ? { ...settings.agents, [name]: { ...agent, model } } : settings.agents;
  const limits = Object.entries(budget).filter(([, limit]) => limit !== undefined);
  return { ...settings, agents, budget: { ...settings.budget, ...Object.fromEntries(limits) } };
}
