// Control words its advice for GitHub. On this page, it names the page's own controls.

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/^On the (?:Issue|pull request): /, ''],
  [/someone with write access can (?=comment|let it merge)/g, 'you can '],
  [/read the change in Control's comment here/, 'read the change below'],
  [/answer the question on this (?:Issue|pull request) in a comment/, 'write your answer below and use “Answer”'],
  [/reply in a comment to what the agent says above/, 'use “Tell” to reply to what the agent says'],
  [/\breply (?:in a comment )?to (?=send|have)/g, 'use “Tell” to '],
  [/ or add the label again/, ''],
  [/comment and then remove the label and add it again/, 'comment on GitHub and then use “Run”'],
  [
    /(?<=to start afresh, |as it is now, then |reopen the pull request, )remove the label and add it again/,
    'use “Run”',
  ],
  [/^add the label again/, 'use “Run”'],
  [/Add the label, or use `run`,/, 'Use “Run”'],
  [
    /`\/control tell --node NODE TEXT` directs one, and without `--node` the coordinator/,
    'Choose a node to “Tell” it, or “Whole Issue” for the coordinator',
  ],
  [/`dismiss`/, '“Dismiss”'],
  [/\bthe comment (?=`?\/control approve)/g, ''],
  [/\bcomment (?=`?\/control (?:retry|tell|allow|approve))/g, 'use '],
  [/\bComment (?=`?\/control (?:retry|tell|allow|approve))/g, 'Use '],
  [/`?\/control retry`?/g, '“Retry”'],
  [/`?\/control tell(?: TEXT)?`?/g, '“Tell”'],
  [/`?\/control allow PATH`?/g, '“Allow”'],
  [/`?\/control approve ([\w-]+)`?(?: on the Issue)?/g, '“Approve $1”'],
];

/** @param {string} text */
export function forThisPage(text) {
  const worded = PHRASES.reduce((current, [phrase, replacement]) => current.replace(phrase, replacement), text);
  return text.startsWith('On the ') ? worded.charAt(0).toUpperCase() + worded.slice(1) : worded;
}
