// A Pi extension. It runs in the sandbox, beside the turn.json that the adapter wrote.
import { readFileSync } from 'node:fs';

export default function addSubmitResult(pi) {
  const { resultSchema } = JSON.parse(readFileSync(new URL('turn.json', import.meta.url), 'utf8'));
  pi.registerTool({
    name: 'submit_result',
    label: 'Submit result',
    description: 'Hand in the result of your work. This ends your turn.',
    promptSnippet: 'Hand in your result and end the turn',
    promptGuidelines: ['End every turn by calling submit_result on its own. Nobody reads a plain final message.'],
    parameters: resultSchema,
    execute: async (_id, result) => ({
      content: [{ type: 'text', text: 'Result received.' }],
      details: result,
      terminate: true,
    }),
  });
}
