import { z } from 'zod';
import type { Reply } from './script.ts';

const challenge = z.object({
  summary: z.string(),
  findings: z.array(
    z.object({ title: z.string(), evidence: z.string(), path: z.string().nullish(), line: z.number().nullish() }),
  ),
});

/** Codex's review guidelines spell out the JSON that it wants back. */
export function asksForReview(raw: string): boolean {
  return raw.includes('overall_confidence_score');
}

/** Words a challenger's result as Codex's own review wants it, so that one script serves both kinds of review. */
export function asReview<Given extends Reply>(reply: Given): Given {
  const given = 'result' in reply ? challenge.safeParse(reply.result).data : undefined;
  if (!given) return reply;
  const findings = given.findings.map(({ title, evidence, path, line }) => ({
    title,
    body: evidence,
    confidence_score: 1,
    priority: 1,
    code_location: {
      absolute_file_path: path ? `/workspace/${path}` : '',
      line_range: { start: line ?? 0, end: line ?? 0 },
    },
  }));
  const result = {
    findings,
    overall_correctness: findings.length > 0 ? 'patch is incorrect' : 'patch is correct',
    overall_explanation: given.summary,
    overall_confidence_score: 1,
  };
  return { ...reply, result };
}
