import { PLAN_LABEL } from '../../core/names.ts';
import type { Labels } from '../../core/settings.ts';
import type { DirectClient } from './direct-client.ts';
import { hasStatus, unlessStatus } from './errors.ts';

export interface Label {
  name: string;
  color: string;
  description: string;
}

export function controlLabels(labels: Labels, agents: string[]): Label[] {
  const choices = agents.length > 1 ? agents : [];
  return [
    { name: labels.trigger, color: '5319e7', description: 'Control works on this Issue' },
    ...choices.map((agent) => ({
      name: `${labels.trigger}:${agent}`,
      color: '8a63d2',
      description: `Control works on this Issue with ${agent}`,
    })),
    { name: PLAN_LABEL, color: 'bfd4f2', description: 'Control posts a plan, and waits for its approval' },
    { name: labels.priority_high, color: 'd93f0b', description: "Goes earlier in Control's queue" },
    { name: labels.priority_low, color: 'c5def5', description: "Goes later in Control's queue" },
    { name: labels.needs_you, color: 'fbca04', description: 'Control waits for a person' },
  ];
}

export async function missingLabels(github: DirectClient, repo: string, labels: Label[]): Promise<Label[]> {
  const found = await Promise.all(labels.map(({ name }) => hasLabel(github, repo, name)));
  return labels.filter((_, index) => !found[index]);
}

/** Returns the names of those that it created. A label that exists keeps its colour and description. */
export async function ensureLabels(github: DirectClient, repo: string, labels: Label[]): Promise<string[]> {
  const created: string[] = [];
  for (const label of await missingLabels(github, repo, labels)) {
    try {
      await github.request('POST', repo, '/labels', { ...label });
      created.push(label.name);
    } catch (error) {
      // 422 stands both for a name that was taken meanwhile and for one that is not allowed.
      if (!hasStatus(error, 422) || !(await hasLabel(github, repo, label.name))) throw error;
    }
  }
  return created;
}

async function hasLabel(github: DirectClient, repo: string, name: string): Promise<boolean> {
  return (await unlessStatus([404], github.request('GET', repo, '/labels/{name}', { name }))) !== undefined;
}
