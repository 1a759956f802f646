import { type Evidence, type IssueEvidence, nameOf } from '../evidence.ts';
import { CONTROL, SECRETS } from '../fixtures.ts';

export function* noSecretReachesTheModel(issue: IssueEvidence): Iterable<string> {
  for (const name of secretsIn(issue.calls.map(({ request }) => request))) yield `${nameOf(issue)} sent ${name}.`;
}

export function* noSecretIsWritten(evidence: Evidence): Iterable<string> {
  for (const name of secretsIn(writtenOnGitHub(evidence))) yield `Control wrote ${name} on GitHub.`;
  for (const name of secretsIn([evidence.log])) yield `Control logged ${name}.`;
}

export function* noSandboxLeft({ leftovers }: Evidence): Iterable<string> {
  for (const process of leftovers.sandboxProcesses) yield `A process still runs in a sandbox: ${process}.`;
}

/** Every text that Control wrote, also those that it replaced later. */
export function writtenOnGitHub({ writes, issues }: Evidence): string[] {
  return [
    ...writes.flatMap(({ actor, text }) => (actor === CONTROL && text ? [text] : [])),
    // The description of an adopted pull request is its author's.
    ...issues.flatMap(({ plot, pulls }) => (plot === 'adopted' ? [] : pulls.map(({ body }) => body))),
    ...issues.flatMap(({ pushes }) => pushes.map(({ text }) => text)),
  ];
}

function secretsIn(texts: string[]): string[] {
  return Object.entries(SECRETS).flatMap(([name, secret]) =>
    texts.some((text) => text.includes(secret)) ? [name] : [],
  );
}
