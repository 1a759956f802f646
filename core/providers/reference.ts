import { CAPABILITY_NAMES, type CapabilityName, INVENTORY } from './inventory.ts';

/** The text of docs/reference/capabilities.md. */
export function capabilityReference(): string {
  const opening = [
    '# Capabilities',
    '<!-- Written by scripts/write-capabilities from core/providers/inventory.ts. Edit that instead. -->',
    'What a [provider](../recipes/providers.md) can be asked to do. A request is one JSON object: the input below,\nwith `capability` and `scope`. The answer is one JSON object with the output.',
  ];
  return `${[...opening, ...CAPABILITY_NAMES.flatMap(describe)].join('\n\n')}\n`;
}

function describe(name: CapabilityName): string[] {
  const { summary, access, input, output, own } = INVENTORY[name];
  const offers = own.map((each) => `- \`${each.name}\` (${each.class}): ${each.summary}.`);
  return [
    `## \`${name}\``,
    `${summary} It ${access === 'write' ? 'writes, so its provider needs a conformance report' : 'only reads'}.`,
    ...(offers.length > 0 ? ['Control itself offers:', offers.join('\n')] : ['Control offers no provider of its own.']),
    fieldTable('Input', input),
    fieldTable('Output', output),
  ];
}

function fieldTable(heading: string, fields: Record<string, { type: string; means: string }>): string {
  const rows = Object.entries(fields).map(([name, { type, means }]) => `| \`${name}\` | \`${type}\` | ${means} |`);
  return [`| ${heading} | Type | Meaning |`, '| --- | --- | --- |', ...rows].join('\n');
}
