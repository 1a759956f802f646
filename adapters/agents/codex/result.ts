import { parseObject } from '../../gateway/json.ts';
import type { TurnEnd } from '../agent.ts';

const MAX_STARTS = 100;

export const RESULT_MISSING = 'Your last message was not your result. Do no more work, and give it now.';

/** OpenAI's strict mode wants every property required and no others allowed. */
export function strict(schema: object): object {
  return JSON.parse(JSON.stringify(schema), (_key, part: { type?: unknown; properties?: object } | null) =>
    part?.type === 'object'
      ? { ...part, required: Object.keys(part.properties ?? {}), additionalProperties: false }
      : part,
  );
}

/** For a server on which an output schema would keep the model from calling tools. */
export function askForResult(schema: object): string {
  return `Your last message must be your result alone, as one JSON object that fits this schema:\n${JSON.stringify(schema)}`;
}

/** A model that nothing holds to the schema may put a code fence or a sentence around its result. */
export function resultOf(finalMessage: string | undefined): TurnEnd {
  if (!finalMessage) return { ended: 'failure', reason: 'it ended its turn without a result' };
  const end = finalMessage.lastIndexOf('}') + 1;
  const starts = [...finalMessage.matchAll(/\{\s*"/g)].slice(0, MAX_STARTS);
  const value = starts.map(({ index }) => parseObject(finalMessage.slice(index, end))).find((each) => each?.status);
  if (value) return { ended: 'result', value };
  return { ended: 'failure', reason: `its last message is not a JSON result: ${finalMessage.slice(0, 300)}` };
}
