import type { Run } from './issue/state.ts';
import type { Profile, Settings } from './settings.ts';

export const PROFILE_LABEL = 'profile:';

export function profileNamed({ profiles }: Settings, name: string | undefined): Profile | undefined {
  return name !== undefined && Object.hasOwn(profiles, name) ? profiles[name] : undefined;
}

export function unknownProfile(name: string | undefined, settings: Settings): string | undefined {
  if (name === undefined || profileNamed(settings, name)) return undefined;
  const known = Object.keys(settings.profiles).join(', ') || 'none';
  return `There is no profile named "${name}". The operator has set up: ${known}.`;
}

/** The settings that apply to one run. The model and effort are the profile's agent's, and no other agent gets them. */
export function withProfile<Given extends Settings>(settings: Given, run: Run): Given {
  const profile = profileNamed(settings, run.profile);
  if (!profile) return settings;
  const { agent: name = settings.default_agent, model, effort, budget } = profile;
  const agent = settings.agents[name];
  const chosen = { ...(model && { model }), ...(effort && { effort }) };
  const agents = agent ? { ...settings.agents, [name]: { ...agent, ...chosen } } : settings.agents;
  const limits = Object.entries(budget).filter(([, limit]) => limit !== undefined);
  return { ...settings, agents, budget: { ...settings.budget, ...Object.fromEntries(limits) } };
}
