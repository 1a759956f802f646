import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { issueId, issueName } from '../../core/names.ts';
import { approve, requireAgent } from './approve.ts';
import { acknowledgement, agentField, issueField, parseIssueName, repoField, textField } from './fields.ts';
import { openRepository } from './find-issue.ts';
import { ensureKeyedIssue } from './keyed-issue.ts';
import { explained, OperationError, operation } from './operation.ts';

const MAX_TITLE = 256;
/** GitHub takes 65,536 characters, and Control adds its marker. */
const MAX_BODY = 65_000;

const started = acknowledgement.extend({ issue: z.string(), url: z.string(), workflowId: z.string() });

export const submit = operation({
  name: 'submit',
  summary: 'open an Issue and start a run on it',
  scope: 'write',
  input: z.strictObject({
    repo: repoField,
    title: textField(MAX_TITLE).describe("the Issue's title"),
    body: z
      .string()
      .max(MAX_BODY, `may have at most ${MAX_BODY} characters`)
      .default('')
      .describe('the task: all that the agent is told of it'),
    agent: agentField,
    key: z.string().min(1).max(200).optional().describe('the same key never opens a second Issue in this repository'),
  }),
  output: started.extend({ created: z.boolean().describe('false when the key had opened it before') }),
  positional: ['repo'],
  example: "acme/shop --title 'Round totals' --body 'Totals must be whole cents.' --key round-1",
  tool: {},
  async handle(context, { repo, title, body, agent, key = randomUUID() }, by) {
    requireAgent(context, agent);
    const repository = await openRepository(context, repo);
    const opened = await ensureKeyedIssue(context, repository, `submit ${key}`, { title, body });
    const { issue, url, id, created } = opened;
    const name = issueName(issue);
    if (!opened.sameText)
      throw new OperationError(409, `The key has opened ${name}, with another title or body. Use a new key.`);
    await approve(context, repository, issue.number, { id, by, agent }).catch((error: unknown) => {
      const { statusCode, message } = explained(context, error);
      throw new OperationError(statusCode, `${name} is open, but was not started. Start it with "run". ${message}`);
    });
    const message = created ? `Opened and started ${name}: ${url}` : `The key has opened ${name} before: ${url}`;
    return { issue: name, url, workflowId: issueId(issue), created, message };
  },
});

export const run = operation({
  name: 'run',
  summary: 'approve an existing Issue as it reads now, and start a run on it',
  scope: 'write',
  input: z.strictObject({ issue: issueField, agent: agentField }),
  output: started.extend({ started: z.boolean().describe('false when it had a run already') }),
  positional: ['issue'],
  example: "'acme/shop#12' --agent pi",
  async handle(context, input, by) {
    const { agent } = input;
    requireAgent(context, agent);
    const { repo = '', number = 0 } = parseIssueName(input.issue) ?? {};
    const repository = await openRepository(context, repo);
    const { issue, url, isNew } = await approve(context, repository, number, { id: randomUUID(), by, agent });
    const name = issueName(issue);
    const message = isNew
      ? `Started ${name}: ${url}`
      : `${name} has a run already. If it is held, use "retry"; for another agent, stop it first.`;
    return { issue: name, url, workflowId: issueId(issue), started: isNew, message };
  },
});
