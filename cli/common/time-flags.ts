import { UsageError } from '../../contract/errors.js';
import { timeParser } from '../../model/time/time-text.js';

/** A flag's time: ISO 8601, in UTC unless it has a zone, or an epoch number. */
export function timeFlag(flag: string, text: string | undefined): number | undefined {
  const timeMs = text === undefined ? undefined : timeParser('auto', 'UTC')(text);
  if (!Number.isNaN(timeMs)) return timeMs;
  throw new UsageError(`--${flag}: "${text}" is not a time. Write one like 2026-03-01T09:00Z.`);
}

export function rangeOf({ from, to }: { from?: string; to?: string }) {
  return { fromMs: timeFlag('from', from), toMs: timeFlag('to', to) };
}
