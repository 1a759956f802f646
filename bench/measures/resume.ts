import type { Script } from '../../simulator/model/scripted-model.ts';
import { label, openIssues, until } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { agentScript } from '../fixtures.ts';
import { withTestbed } from '../testbed.ts';

/** The turn stays open after its first command, so the kill falls in the middle of it. */
const hangs: Script = (call) => (call.commands.length === 0 ? agentScript(call) : new Promise(() => {}));

export function resume(): Promise<Figures> {
  return withTestbed({ script: hangs }, async (bed) => {
    const { calls } = bed.model;
    bed.sendWebhooks();
    await label(bed, await openIssues(bed, 1));
    const before = await until('the second model request', () => calls[1]);
    await bed.control.kill();
    const start = Date.now();
    bed.restart();
    const after = await until('the next model request', () => calls[2]);
    if (after.conversation !== before.conversation) throw new Error('The conversation was not resumed.');
    return { resumeSeconds: (after.at - start) / 1000 };
  });
}
