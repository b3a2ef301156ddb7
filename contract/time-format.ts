import { suggest } from './suggest.js';

/** Each epoch unit as the power of ten that turns it into milliseconds. */
export const EPOCH_UNITS = { seconds: 3, millis: 0, micros: -3, nanos: -6 } as const;
export type EpochUnit = keyof typeof EPOCH_UNITS;

const NAMED_FORMATS = ['auto', 'iso', ...Object.keys(EPOCH_UNITS)];

export function isEpochUnit(format: string): format is EpochUnit {
  return Object.hasOwn(EPOCH_UNITS, format);
}

export function isPattern(format: string): boolean {
  return !NAMED_FORMATS.includes(format);
}

/** Why a `timeFormat` cannot be used, with the fix; undefined if it can. */
export function timeFormatProblem(format: string): string | undefined {
  if (!isPattern(format)) return undefined;
  const tokens = format.replace(/'[^']*'/g, '');
  if (/yy/.test(tokens) && /[ML]/.test(tokens) && /d/.test(tokens)) return undefined;
  if (/^[a-z_]+$/i.test(format) && !/yy/i.test(format)) {
    return `"${format}" is not a time format. ${suggest(format, NAMED_FORMATS)}`;
  }
  return `a date pattern needs yyyy, MM and dd, in that letter case: dd/MM/yyyy HH:mm:ss.`;
}
