// The keys of a consumer that say where its windows begin and end.
import * as z from 'zod';
import {
  DAY_MS,
  durationProblem,
  formatDuration,
  MAX_DURATION_MS,
  parseDuration,
} from '../model/time/duration.js';
import { lengthText, LONGEST_MONTH_MS, WEEK_MS, WEEKDAYS } from '../model/time/grid.js';
import type { WindowSpec } from '../model/time/windows.js';
import { checked, duration } from './checked.js';
import {
  finalAfterMs,
  hasResults,
  type Contract,
  type RollingSpan,
  type WindowConsumer,
} from './contract.js';
import { at, type Problem } from './document.js';

/** The view repeats each result once for each window of a span. This is a week of minutes. */
const MOST_ROLLING_WINDOWS = 10_080;
const MOST_SPANS = 8;
const SHORTEST_MONTH_MS = 28 * DAY_MS;
const EXAMPLES = '30s, 5m, 1h30m, 1d, 1w or 1mo';

export interface Length {
  text: string;
  sizeMs: number;
  weeks?: number;
  months?: number;
}

function parseLength(text: string): Length | undefined {
  const [, digits, unit] = /^(\d+)(w|mo)$/.exec(text) ?? [];
  const count = Number(digits);
  if (unit === 'w') return { text, sizeMs: count * WEEK_MS, weeks: count };
  if (unit === 'mo') return { text, sizeMs: count * LONGEST_MONTH_MS, months: count };
  const sizeMs = parseDuration(text);
  return sizeMs === undefined ? undefined : { text, sizeMs };
}

function lengthProblem(text: string): string | undefined {
  const sizeMs = parseLength(text)?.sizeMs;
  if (sizeMs === 0) return 'cannot be zero. Give a length, such as 1m.';
  if (sizeMs !== undefined)
    return sizeMs > MAX_DURATION_MS ? `${text} is over the limit of 36500d.` : undefined;
  if (/^(-|\d+$)/.test(text)) return durationProblem(text);
  return `"${text}" is not a duration. Write one like ${EXAMPLES}.`;
}

const length = checked(
  z.union([z.string(), z.number()], { error: `expected a duration like ${EXAMPLES}.` }),
  (value) => lengthProblem(String(value)),
).transform((value) => parseLength(String(value))!);

export const windowKeys = {
  window: length.optional().describe('The length of the windows, such as 5m, 1d, 1w or 1mo.'),
  weekStart: z.enum(WEEKDAYS).optional().describe('The first day of a week. Default: monday.'),
  offset: duration.optional().describe('Starts each window this much later by the wall clock.'),
  rolling: z
    .array(length, { error: 'expected a list of spans, such as [1h, 1d].' })
    .max(MOST_SPANS, `has over ${MOST_SPANS} spans. Remove some, or add a consumer.`)
    .optional()
    .describe('Spans of sliding windows, such as [1h, 1d]. Each is a multiple of window.'),
};

type Written = z.output<z.ZodObject<typeof windowKeys>> & { timeZone?: string; measures?: object };

export function toWindows(written: Written): { window: WindowSpec; rolling?: RollingSpan[] } {
  const { sizeMs = 0, weeks, months } = written.window ?? {};
  const window = {
    sizeMs,
    timeZone: written.timeZone,
    months,
    weekStart: weeks ? (written.weekStart ?? 'monday') : undefined,
    wallOffsetMs: written.offset || undefined,
  };
  const spans = written.rolling?.map((one) => ({ span: one.text, windows: one.sizeMs / sizeMs }));
  return { window, rolling: spans?.length ? spans : undefined };
}

/** For the table of allowed changes. */
export function windowSettings(consumer: WindowConsumer | undefined) {
  return {
    window: consumer && lengthText(consumer.window),
    weekStart: consumer?.window.weekStart ?? 'monday',
    offset: consumer?.window.wallOffsetMs,
    rolling: consumer?.rolling,
  } satisfies Record<keyof typeof windowKeys, unknown>;
}

export function* windowProblems(written: Written): Iterable<Problem> {
  const { window, weekStart, offset = 0, timeZone, rolling = [] } = written;
  if (!window) return;
  if (timeZone !== undefined && DAY_MS % window.sizeMs && window.sizeMs % DAY_MS) {
    yield at(
      ['window'],
      'cannot align to local midnight. Use whole days, or a length that divides 1d.',
    );
  }
  if (window.months && 12 % window.months) {
    yield at(['window'], 'must divide a year. Use 1mo, 2mo, 3mo, 4mo, 6mo or 12mo.');
  }
  if (weekStart && !window.weeks) {
    yield at(
      ['weekStart'],
      `applies only to weeks, and the window is ${window.text}. Write window: 1w, or remove it.`,
    );
  }
  const offsetLimitMs = window.months ? SHORTEST_MONTH_MS : window.sizeMs;
  if (offset >= offsetLimitMs) {
    const limit = window.months ? 'the shortest month' : 'the window';
    yield at(['offset'], `must be less than ${limit}, ${formatDuration(offsetLimitMs)}.`);
  }
  const named = Object.keys(written.measures ?? {}).find((name) => name.toLowerCase() === 'span');
  if (named && rolling.length > 0) {
    yield at(['measures', named], 'rolling rows already have a column "span". Rename it.');
  }
  for (const [index, span] of rolling.entries()) {
    const problem = spanProblem(span, window, rolling.slice(0, index));
    if (problem) yield at(['rolling', index], problem);
  }
}

/** Settings that are valid, and seldom what their writer meant. */
export function* windowCautions({ consumers, retention }: Contract): Iterable<string> {
  for (const consumer of consumers.filter(hasResults)) {
    const { name, window } = consumer;
    const { sizeMs, months, weekStart, wallOffsetMs = 0 } = window;
    const has = `${name} has window: ${lengthText(window)}`;
    const isPlain = !months && !weekStart && wallOffsetMs < DAY_MS;
    if (isPlain && sizeMs % WEEK_MS === 0) {
      yield `${has}, which starts on a Thursday, as 1970 did. For weeks from Monday write window: ${sizeMs / WEEK_MS}w; weekStart chooses another day.`;
    } else if (isPlain && [30 * DAY_MS, LONGEST_MONTH_MS].includes(sizeMs)) {
      yield `${has}, which is counted from 1970 and does not follow the calendar. For months write window: 1mo.`;
    }
    const lifeMs = sizeMs + finalAfterMs(consumer);
    if (sizeMs >= WEEK_MS && lifeMs > (retention.ledgerMs ?? Infinity)) {
      yield `${has}, which stays open for up to ${formatDuration(lifeMs)}. Its first ledger entries expire sooner, and audit and repair need them. Raise retention.ledger.`;
    }
  }
}

function spanProblem(span: Length, window: Length, earlier: Length[]): string | undefined {
  if (span.months && !window.months)
    return `months differ in length, so ${span.text} is not a multiple of ${window.text}. Give days or weeks, such as 28d.`;
  if (window.months && !span.months)
    return `the window is ${window.text}, so give ${span.text} in months, such as 12mo.`;
  if (span.sizeMs % window.sizeMs)
    return `${span.text} is not a multiple of the window, ${window.text}, which is its step.`;
  const windows = span.sizeMs / window.sizeMs;
  if (windows > MOST_ROLLING_WINDOWS)
    return `${span.text} is ${windows} windows of ${window.text}, and the limit is ${MOST_ROLLING_WINDOWS}. Use a longer window, or a shorter span.`;
  const twin = earlier.find(({ sizeMs }) => sizeMs === span.sizeMs);
  return twin && `${span.text} is as long as ${twin.text}, before it. Remove one.`;
}
