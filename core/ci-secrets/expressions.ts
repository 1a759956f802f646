const EXPRESSION = /\$\{\{((?:'[^']*'?|[^'])*?)(?:\}\}|$)/g;
/** A string is matched only to be passed over. */
const CONTEXT = /'[^']*'|(?<![\w-]|\.\s*)(secrets)(?![\w-])(?:\s*\.\s*([\w-]+)|\s*\[\s*'([^']*)'\s*\])?/gi;

/** Stands for a use of the whole context, or of a name that is only known when the workflow runs. */
export const ALL_SECRETS = '*';

/** The secrets that a value of a workflow reads, in capitals, without `GITHUB_TOKEN`. */
export function secretsIn(value: string): string[] {
  return [...value.matchAll(EXPRESSION)]
    .flatMap(([, expression = '']) => [...expression.matchAll(CONTEXT)])
    .flatMap(([, context, property, index]) => (context ? (property ?? index ?? ALL_SECRETS).toUpperCase() : []))
    .filter((name) => name !== 'GITHUB_TOKEN');
}
