// A Pi extension. It runs in the sandbox, beside the turn.json that the adapter wrote.
import { readFileSync } from 'node:fs';

const ALWAYS_SUBMIT = 'End every turn by calling submit_result on its own. Nobody reads a plain final message.';
const HOW_TO_WAIT =
  'The one exception: to wait for a teammate that will wake you, stop without calling submit_result, which ends every teammate.';

/** @param {import('@earendil-works/pi-coding-agent').ExtensionAPI} pi */
export default function addSubmitResult(pi) {
  const { resultSchema, mayWait } = JSON.parse(readFileSync(new URL('turn.json', import.meta.url), 'utf8'));
  pi.registerTool({
    name: 'submit_result',
    label: 'Submit result',
    description: 'Hand in the result of your work. This ends your turn.',
    promptSnippet: 'Hand in your result and end the turn',
    promptGuidelines: mayWait ? [ALWAYS_SUBMIT, HOW_TO_WAIT] : [ALWAYS_SUBMIT],
    parameters: resultSchema,
    execute: async (_id, result) => ({
      content: [{ type: 'text', text: 'Result received.' }],
      details: result,
      terminate: true,
    }),
  });
}
