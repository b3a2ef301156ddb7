import { formatTime } from '../../model/time/time-text.js';
import { printJson } from './output.js';

const TIMES = new Set([
  ...['window_start', 'window_end', 'event_time', 'arrival_time', 'clock', 'watermark'],
  ...['emitted_at', 'time_before', 'time_after'],
]);

/** Their members are named by the user's measures. */
const MEASURES = new Set(['totals', 'before', 'after', 'sums']);

/** Prints a report as one JSON object, with its times as ISO 8601. */
export function printReport(report: object): Promise<void> {
  return printJson(withIsoTimes(report, ''));
}

function withIsoTimes(value: unknown, name: string): unknown {
  if (typeof value === 'number' && TIMES.has(name)) return formatTime(value);
  if (Array.isArray(value)) return value.map((element) => withIsoTimes(element, ''));
  if (typeof value !== 'object' || value === null || MEASURES.has(name)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, withIsoTimes(member, key)]),
  );
}
