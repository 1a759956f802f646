// What the scripted model makes an agent do.

export const run = (command) => ({ run: command });
export const done = (summary = 'Done.') => ({ result: { status: 'done', summary, question: null } });
export const asks = (question) => ({ result: { status: 'question', summary: '', question } });
export const never = () => new Promise(() => {});

/** One list of replies for each prompt; the last list serves all later prompts. A reply may be a function of the call. */
export function turns(...lists) {
  return (call) => {
    const replies = lists[Math.min(call.prompts.length, lists.length) - 1];
    const reply = replies[Math.min(call.step, replies.length - 1)];
    return typeof reply === 'function' ? reply(call) : reply;
  };
}

export const FIX = "sed -i 's/1 - 2/1 + 2/' total.sh";
export const fixes = () => turns([run(FIX), done('The total now adds.')]);

/** A reply that waits until the test opens it. `reached` resolves with the first call that waits there. */
export function gate(reply) {
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  const wait = async (call) => {
    reached.resolve(call);
    await opened.promise;
    return reply;
  };
  return Object.assign(wait, { reached: reached.promise, open: opened.resolve });
}

/** A repository whose check fails until `FIX` has run. */
export function shop(policy = 'verify: [sh check.sh]\n', more = {}) {
  return {
    'total.sh': 'echo $((1 - 2))\n',
    'check.sh': 'total=$(sh total.sh)\n[ "$total" = 3 ] || { echo "expected 3, got $total"; exit 1; }\n',
    ...(policy && { '.github/control.yaml': policy }),
    ...more,
  };
}
