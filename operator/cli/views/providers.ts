import type { z } from 'zod';
import type { providersList, providersResolve } from '../../operations/providers.ts';
import { fieldList, paint, table } from '../output.ts';

type Resolution = z.output<typeof providersResolve.output>;
type Listing = z.output<typeof providersList.output>;

export function describeProviders({ providers }: Listing): string[] {
  return providers.flatMap(({ name, class: providerClass, capabilities, digests, problem }, index) => [
    ...(index > 0 ? [''] : []),
    `${paint(name, 'bold')} (${providerClass ?? 'unreadable'})`,
    ...fieldList([
      ...capabilities.map((each): [string, string] => [each.name, describeScopes(each)]),
      ['manifest_sha256', digests?.manifest],
      ['implementation_sha256', digests?.implementation],
      ['problem', problem],
    ]),
  ]);
}

function describeScopes({ offered = [], allowed }: Listing['providers'][number]['capabilities'][number]): string {
  if (!allowed) return 'any scope';
  const others = offered.filter((scope) => !allowed.includes(scope));
  return `allowed: ${allowed.join(', ') || 'none'}${others.length > 0 ? `; not allowed: ${others.join(', ')}` : ''}`;
}

export function describeResolution({ passedOver, chosen, handoff }: Resolution): string[] {
  return [
    ...table([
      ...passedOver.map((each) => [each.class, paint('passed over', 'dim'), paint(each.reason)]),
      ...(chosen ? [[chosen.class, paint('chosen', 'green'), paint(chosen.name, 'bold')]] : []),
    ]),
    ...(handoff ? [`${paint('needs-you:', 'yellow')} ${paint(handoff)}`] : []),
  ];
}
