import { messageOf } from '../../../core/errors.ts';

export type CheckResult = { status: 'ok'; detail: string } | { status: 'warn' | 'fail'; detail: string; fix: string };
export type Finding = { name: string } & CheckResult;

export const ok = (detail: string): CheckResult => ({ status: 'ok', detail });
/** Control runs, but less well than it could. */
export const warn = (detail: string, fix: string): CheckResult => ({ status: 'warn', detail, fix });
export const fail = (detail: string, fix: string): CheckResult => ({ status: 'fail', detail, fix });

/** A check that throws has failed, and stops no other. */
export async function check(
  name: string,
  fixFor: string | ((error: unknown) => string),
  run: () => CheckResult | Promise<CheckResult>,
): Promise<Finding> {
  try {
    return { name, ...(await run()) };
  } catch (error) {
    return { name, ...fail(messageOf(error), typeof fixFor === 'string' ? fixFor : fixFor(error)) };
  }
}
