import { z } from 'zod';
import { chooseProvider, listProviders } from '../../adapters/providers/providers.ts';
import { AGENT_KINDS } from '../../core/agent-kinds.ts';
import { unknownAgent } from '../../core/issue/approve.ts';
import { CAPABILITY_NAMES, PROVIDER_CLASSES } from '../../core/providers/inventory.ts';
import { agentField } from './fields.ts';
import { OperationError, operation } from './operation.ts';

const providerClass = z.enum(PROVIDER_CLASSES);

export const providersList = operation({
  name: 'providers list',
  summary: 'show who can review, observe or make an effect, with the digests that a conformance report needs',
  scope: 'read',
  input: z.strictObject({}),
  output: z.object({
    providers: z.array(
      z.object({
        name: z.string(),
        class: providerClass.optional().describe('absent when its manifest cannot be read'),
        capabilities: z.array(
          z.object({
            name: z.enum(CAPABILITY_NAMES),
            offered: z.array(z.string()).optional().describe('the scopes in its manifest'),
            allowed: z.array(z.string()).optional().describe("the scopes in the operator's allow-list"),
          }),
        ),
        digests: z.object({ manifest: z.string(), implementation: z.string() }).optional().describe('SHA-256'),
        problem: z.string().optional(),
      }),
    ),
  }),
  standalone: true,
  example: '--json',
  tool: { idempotent: true },
  handle: async ({ config }) => ({ providers: await listProviders(config) }),
});

export const providersResolve = operation({
  name: 'providers resolve',
  summary: 'show which provider a capability gets, and why each earlier class is passed over',
  scope: 'read',
  input: z.strictObject({
    capability: z.string().trim().toLowerCase().max(100).describe(CAPABILITY_NAMES.join(', ')),
    scope: z.string().trim().max(200).optional().describe("the repository, or an effect's scope"),
    agent: agentField,
  }),
  output: z.object({
    capability: z.string(),
    scope: z.string().optional(),
    agentKind: z.enum(AGENT_KINDS),
    passedOver: z.array(z.object({ class: providerClass, reason: z.string() })),
    chosen: z.object({ class: providerClass, name: z.string() }).optional(),
    handoff: z.string().optional().describe('what is missing, when none is chosen'),
  }),
  positional: ['capability'],
  standalone: true,
  example: 'review --scope acme/shop',
  isFailure: ({ chosen }) => !chosen,
  tool: { idempotent: true },
  async handle({ config }, { capability, scope, agent = config.default_agent }) {
    const agentKind = config.agents[agent]?.kind;
    if (!agentKind) throw new OperationError(400, unknownAgent(agent, config.agents) ?? '');
    const request = { capability, scope, agentKind };
    return { ...request, ...(await chooseProvider(config, request)) };
  },
});
