export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Keeps a window's end plus any durations inside the range that every runner can hold. */
export const MAX_DURATION_MS = 36_500 * DAY_MS;

const UNITS = [
  ['d', DAY_MS],
  ['h', HOUR_MS],
  ['m', MINUTE_MS],
  ['s', SECOND_MS],
  ['ms', 1],
] as const;

const DURATION = /^(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s ?)?(?:(\d+)ms)?$/;

/** Milliseconds in `500ms`, `1h30m` or `0`; undefined if the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  const parts = text === '' ? null : DURATION.exec(text);
  if (!parts) return undefined;
  return UNITS.reduce((sum, [, unitMs], index) => sum + Number(parts[index + 1] ?? 0) * unitMs, 0);
}

/** Why `text` cannot be used as a duration, with the fix; undefined if it can. */
export function durationProblem(text: string): string | undefined {
  const durationMs = parseDuration(text);
  if (durationMs !== undefined) {
    return durationMs > MAX_DURATION_MS ? `${text} is over the limit of 36500d.` : undefined;
  }
  if (text.startsWith('-')) return `a duration cannot be negative (${text}). Use 0 or more.`;
  if (/^\d+$/.test(text)) return `${text} has no unit. Write ${text}s, ${text}m or ${text}h.`;
  return `"${text}" is not a duration. Write one like 500ms, 30s, 4m, 1h30m, 2d or 0.`;
}

/** The exact inverse of `parseDuration`. */
export function formatDuration(durationMs: number): string {
  if (durationMs < 0) return `-${formatDuration(-durationMs)}`;
  let rest = Math.round(durationMs);
  let text = '';
  for (const [unit, unitMs] of UNITS) {
    if (rest >= unitMs) text += `${Math.floor(rest / unitMs)}${unit}`;
    rest %= unitMs;
  }
  return text || '0';
}
