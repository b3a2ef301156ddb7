import * as z from 'zod';
import { durationProblem, parseDuration } from '../model/time/duration.js';

/** Refines a schema with a function that describes what is wrong, if anything. */
export function checked<Schema extends z.ZodType>(
  schema: Schema,
  problemOf: (value: z.output<Schema>) => string | undefined,
): Schema {
  return schema.superRefine((value, context) => {
    const message = problemOf(value);
    if (message !== undefined) context.addIssue({ code: 'custom', message });
  });
}

function durationOf(zeroProblem?: string) {
  const written = z.union([z.string(), z.number()], {
    error: 'expected a duration like 500ms, 30s, 4m, 1h30m, 2d or 0.',
  });
  return checked(written, (value) =>
    parseDuration(String(value)) === 0 ? zeroProblem : durationProblem(String(value)),
  ).transform((value) => parseDuration(String(value)) ?? 0);
}

export const duration = durationOf();
export const positiveDuration = durationOf('cannot be zero. Give a length, such as 1m.');
