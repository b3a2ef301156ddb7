// The keys of a consumer that say where its windows begin and end.
import * as z from 'zod';
import { DAY_MS } from '../model/time/duration.js';
import { WEEKDAYS, type WindowSpec } from '../model/time/windows.js';
import { duration, positiveDuration } from './checked.js';
import type { WindowConsumer } from './contract.js';
import { at, type Problem } from './document.js';

export const windowKeys = {
  window: positiveDuration.optional().describe('The length of the fixed windows.'),
  weekStart: z.enum(WEEKDAYS).optional().describe('The first day of a week. Default: monday.'),
  offset: duration.optional().describe('Starts each window this much later by the wall clock.'),
  rolling: z.array(z.string()).optional().describe('Spans of sliding windows, such as [1h, 1d].'),
};

type Written = z.output<z.ZodObject<typeof windowKeys>> & { timeZone?: string };

export function toWindows(written: Written): { window: WindowSpec } {
  return { window: { sizeMs: written.window ?? 0, timeZone: written.timeZone } };
}

/** For the table of allowed changes. */
export function windowSettings(consumer: WindowConsumer | undefined) {
  return {
    window: consumer?.window.sizeMs,
    weekStart: undefined,
    offset: undefined,
    rolling: undefined,
  } satisfies Record<keyof typeof windowKeys, unknown>;
}

export function* windowProblems({ window }: WindowConsumer): Iterable<Problem> {
  if (window.timeZone !== undefined && DAY_MS % window.sizeMs && window.sizeMs % DAY_MS) {
    yield at(
      ['window'],
      'cannot align to local midnight. Use whole days, or a length that divides 1d.',
    );
  }
}
