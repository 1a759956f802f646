import { z } from 'zod';

export const text = z.string();
export const texts = z.array(text);
export const number = z.number();
export const flag = z.boolean().optional();
