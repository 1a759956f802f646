import { messageOf } from '../../../core/errors.ts';

export type Verdict = { status: 'ok'; detail: string } | { status: 'warn' | 'fail'; detail: string; fix: string };
export type Finding = { name: string } & Verdict;

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
/** Control runs, but less well than it could. */
export const warn = (detail: string, fix: string): Verdict => ({ status: 'warn', detail, fix });
export const fail = (detail: string, fix: string): Verdict => ({ status: 'fail', detail, fix });

/** A check that throws has failed, and stops no other. */
export async function check(
  name: string,
  fixFor: string | ((error: unknown) => string),
  examine: () => Verdict | Promise<Verdict>,
): Promise<Finding> {
  try {
    return { name, ...(await examine()) };
  } catch (error) {
    return { name, ...fail(messageOf(error), typeof fixFor === 'string' ? fixFor : fixFor(error)) };
  }
}
