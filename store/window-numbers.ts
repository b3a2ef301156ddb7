// Windows by their numbers, in SQL. SQLite knows no time zones, so a zone's changes are spelled out.
import { meanLengthMs } from '../model/time/grid.js';
import { shiftsOf, type Shift } from '../model/time/numbering.js';
import type { WindowSpec } from '../model/time/windows.js';
import type { Dialect } from './dialect.js';

/** Each function takes and gives the SQL of an integer. Times are milliseconds. */
export function windowNumbers(sql: Dialect, spec: WindowSpec) {
  const shifts = shiftsOf(spec);
  return {
    numberOf: (startMs: string): string => {
      const plainMs = `(${startMs} - ${shiftAt(shifts, 'startMs', startMs)})`;
      return `CAST(ROUND(${sql.ratio(plainMs, String(meanLengthMs(spec)))}) AS INT64)`;
    },
    startOf: (number: string): string => {
      const plainMs = spec.months
        ? sql.monthStartMs(`(${number} * ${spec.months})`)
        : `${number} * ${spec.sizeMs}`;
      return `(${plainMs} + ${shiftAt(shifts, 'number', number)})`;
    },
  };
}

/** A binary search. */
function shiftAt(shifts: readonly Shift[], by: 'number' | 'startMs', value: string): string {
  if (shifts.length === 1) return String(shifts[0]!.shiftMs);
  const middle = shifts.length >> 1;
  const [earlier, later] = [shifts.slice(0, middle), shifts.slice(middle)];
  return `CASE WHEN ${value} < ${later[0]![by]} THEN ${shiftAt(earlier, by, value)} ELSE ${shiftAt(later, by, value)} END`;
}
