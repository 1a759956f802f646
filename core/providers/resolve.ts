import type { AgentKind } from '../agent-kinds.ts';
import {
  CAPABILITY_NAMES,
  type CapabilityName,
  INVENTORY,
  isCapability,
  PROVIDER_CLASSES,
  type ProviderClass,
} from './inventory.ts';

export interface Request {
  capability: string;
  scope?: string;
  agentKind?: AgentKind;
}

export type Resolution = { passedOver: { class: ProviderClass; reason: string }[] } & (
  | { chosen: { class: ProviderClass; name: string } }
  | { handoff: string }
);

/** What an added provider and its operator say about one capability. */
export interface Offer {
  name: string;
  /** The scopes in its manifest. Undefined when that cannot be read. */
  offered: string[] | undefined;
  /** The scopes in the operator's allow-list. */
  allowed: string[];
  /** Why it cannot be called, in any scope. */
  problem?: string | undefined;
}

/** The added providers of one class that have to do with a capability. */
export type Observe = (providerClass: ProviderClass, capability: CapabilityName) => Promise<Offer[]>;

type Verdict = { name: string } | { handoff: string } | { passed: string };

/** One pass over the classes, so none is observed twice. The first class that chooses or refuses ends it. */
export async function resolveProvider(
  { capability, scope, agentKind }: Request,
  { native, observe }: { native: boolean; observe: Observe },
): Promise<Resolution> {
  const passedOver: Resolution['passedOver'] = [];
  if (!isCapability(capability)) {
    const known = CAPABILITY_NAMES.join(', ');
    return { passedOver, handoff: `${JSON.stringify(capability)} is not a capability. Control knows ${known}.` };
  }
  for (const each of PROVIDER_CLASSES) {
    const verdict =
      each === 'native' || each === 'bundled'
        ? judgeOwn(each, capability, agentKind, native)
        : judgeOffers(await observe(each, capability), capability, scope);
    if ('name' in verdict) return { passedOver, chosen: { class: each, name: verdict.name } };
    if ('handoff' in verdict) return { passedOver, handoff: verdict.handoff };
    passedOver.push({ class: each, reason: verdict.passed });
  }
  const handoff = `No provider offers ${asked(capability, scope)}. Add one under providers.installed in control.yaml.`;
  return { passedOver, handoff };
}

function judgeOwn(
  ownClass: ProviderClass,
  capability: CapabilityName,
  agentKind: AgentKind | undefined,
  native: boolean,
): Verdict {
  const offered = INVENTORY[capability].own.filter((each) => each.class === ownClass);
  if (offered.length === 0) return { passed: `Control has no ${ownClass} provider of ${capability}` };
  if (ownClass === 'native' && !native) return { passed: 'providers.native is false' };
  const own = offered.find((each) => !each.agentKind || each.agentKind === agentKind);
  if (own) return { name: own.name };
  const kinds = offered.map((each) => each.agentKind).join(' or ');
  return { passed: `only ${kinds} has it, and ${agentKind ? `the agent is ${agentKind}` : 'no agent was named'}` };
}

export function judgeOffers(offers: Offer[], capability: CapabilityName, scope: string | undefined): Verdict {
  const wanted = asked(capability, scope);
  if (offers.length === 0) return { passed: `none is installed for ${capability}` };
  if (scope === undefined) {
    const allowed = offers.map(({ name, allowed }) => `${name} is allowed ${allowed.join(', ') || 'none'}`);
    return { handoff: `An installed provider of ${capability} needs a scope: ${allowed.join('; ')}.` };
  }
  const allowed = offers.filter((offer) => offer.allowed.includes(scope));
  if (allowed.length > 1) return { handoff: `${names(allowed)} are each allowed ${wanted}. Allow only one.` };

  const offer = allowed[0] ?? offers.find(({ offered }) => offered?.includes(scope));
  if (!offer) return { passed: `the scope ${JSON.stringify(scope)} is not offered by ${names(offers)}` };
  const { name, offered, problem } = offer;
  if (allowed.length === 0) {
    return {
      handoff: `${name} offers ${wanted}, but providers.installed.${name}.allow.${capability} does not list it.`,
    };
  }
  if (offered && !offered.includes(scope)) {
    return { handoff: `${name} is allowed ${wanted}, but its manifest does not offer that.` };
  }
  return problem ? { handoff: `${name} cannot be used for ${wanted}: ${problem}.` } : { name };
}

function asked(capability: CapabilityName, scope: string | undefined): string {
  return scope === undefined ? capability : `${capability} in the scope ${JSON.stringify(scope)}`;
}

function names(offers: Offer[]): string {
  return offers.map(({ name }) => name).join(' and ');
}
