import { z } from 'zod';
import { envName, section, text } from './fields.ts';

const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** They say how the request is sent, which is the gateway's business. */
const RESERVED = /^(host|connection|upgrade|expect|keep-alive|te|transfer-encoding|accept-encoding|content-.*)$/i;
const EXPECTED = 'expected text, { secret_env: NAME } or { secret_file: PATH }';

const literal = z
  .union([z.string(), z.number(), z.boolean()], { error: EXPECTED })
  .transform((value) => String(value).trim())
  .refine(fitsHeader, 'expected one line of plain ASCII');
const secret = section({ secret_env: envName.optional(), secret_file: text.optional() }).refine(
  ({ secret_env, secret_file }) => !secret_env !== !secret_file,
  'give secret_env or secret_file',
);

export function fitsHeader(value: string): boolean {
  return /^[ -~]+$/.test(value);
}

function problemWith(name: string, earlier: string[]): string | undefined {
  if (!NAME.test(name)) return "expected a header's name, such as api-key";
  if (RESERVED.test(name)) return 'the gateway sets this header itself';
  return earlier.some((other) => other.toLowerCase() === name.toLowerCase()) ? 'is given twice' : undefined;
}

/** Further headers for each call to an endpoint. A value is text, or says where a secret is. */
export const endpointHeaders = z
  .record(z.string(), z.union([literal, secret], { error: EXPECTED }))
  .superRefine((headers, context) => {
    const names = Object.keys(headers);
    for (const [index, name] of names.entries()) {
      const message = problemWith(name, names.slice(0, index));
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
  });
