import { z } from 'zod';

/** A document that may hold any JSON. */
export const anyDocument = (key) => ({ key, schema: z.json() });
