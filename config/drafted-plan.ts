import { patternProblem } from '../core/graph/paths.ts';
import { visible } from '../core/wording/markdown.ts';
import { clip, oneLine } from '../core/wording/text.ts';

const PLAN = { steps: 20, step: 400, paths: 100, path: 200 };

export interface DraftedPlan {
  steps: string[];
  paths: string[];
}

/** The paths are not cut, as a person approves exactly these. */
export function readPlan(steps: string[], given: string[]): DraftedPlan | { problem: string } {
  const paths = [...new Set(given.map((path) => path.trim()).filter(Boolean))];
  if (paths.length > PLAN.paths) return { problem: `its plan names more than ${PLAN.paths} paths. Use patterns.` };
  for (const path of paths) {
    const isShown = path === oneLine(visible(path), PLAN.path);
    const problem = isShown ? patternProblem(path) : `is not one plain line of at most ${PLAN.path} characters`;
    if (problem) return { problem: `its plan's path ${JSON.stringify(clip(path, 100))} ${problem}` };
  }
  const lines = steps.map((step) => oneLine(step, PLAN.step).replace(/^\d+[.)] /, '')).filter(Boolean);
  return { steps: lines.slice(0, PLAN.steps), paths };
}
