import type { EventFields } from '../contract/contract.js';
import { DECIMAL_ONE, fitsNumeric, parseDecimal, type Decimal } from '../model/decimal.js';
import { isBlank, quoted } from '../model/text.js';
import type { FieldValue, Layout, Rejection } from './input.js';

const GROUPED = {
  point: /^[+-]?[1-9]\d{0,2}(?:[,'’ \u00a0\u202f]\d{3})+(?:\.\d+)?$/,
  comma: /^[+-]?[1-9]\d{0,2}(?:[.'’ \u00a0\u202f]\d{3})+(?:,\d+)?$/,
};

/** `1,234` and `1.234` could each be a decimal or a number of thousands. */
export const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;

export type DecimalMark = 'point' | 'comma';

/** Any number with a mark that is not ambiguous shows which it is. `doubtful` is one that needs it. */
export function decimalMarkOf(
  cells: readonly string[],
  delimiter: string,
): { mark?: DecimalMark; doubtful?: string } {
  const numbers = cells.filter((cell) => /^[+-]?\d[\d'’ \u00a0\u202f]*([.,]\d+)+$/.test(cell));
  const marks = numbers
    .filter((number) => !AMBIGUOUS.test(number))
    .map((number) => (/,\d+$/.test(number) === /([.,])\d+\1/.test(number) ? 'point' : 'comma'));
  const commas = marks.filter((mark) => mark === 'comma').length;
  if (marks.length > 0) return { mark: commas * 2 > marks.length ? 'comma' : 'point' };
  return { doubtful: numbers.find((number) => number.includes(',') || delimiter === ';') };
}

/** For a file whose first rows did not show its decimal mark. */
function ambiguity(field: string, text: FieldValue | null): Rejection | undefined {
  if (!text || !AMBIGUOUS.test(text)) return undefined;
  const message = `${field} ${quoted(text)} could be a decimal or a number of thousands. Set events.decimal to point or comma.`;
  return { reason: 'invalid_measure', message };
}

/** How a batch writes its numbers. */
export interface NumberStyle {
  mark: 'point' | 'comma' | undefined;
  isInDoubt: boolean;
  /** Whether digits with a point can be taken as they stand. */
  isPlain: boolean;
}

export function numberStyleOf(layout: Layout, { decimal }: EventFields): NumberStyle {
  // A JSON number always has a point.
  const csv = layout.format === 'csv' ? layout : undefined;
  const mark = csv && (decimal ?? csv.decimal);
  const isInDoubt = mark === undefined && csv?.delimiter === ';';
  return { mark, isInDoubt, isPlain: mark !== 'comma' && !isInDoubt };
}

/** A field's number; null if it is empty. */
export function numberIn({ mark, isInDoubt }: NumberStyle, field: string, text: FieldValue) {
  return (isInDoubt && ambiguity(field, text)) || measureValue(field, text, mark);
}

/** Rewrites a number that has a point, so that `numberIn` reads it rightly. */
export function spelledAs({ mark, isInDoubt }: NumberStyle, number: string): string {
  if (mark === 'comma') return number.replace('.', ',');
  return isInDoubt && AMBIGUOUS.test(number) ? `${number}0` : number;
}

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/** Reads digits with at most a sign and a point, if they need no BigInt. NaN for anything else. */
export function shortDecimalAt(bytes: Buffer, start: number, end: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let scale = DECIMAL_ONE;
  let hasPoint = false;
  for (let at = first; at < end; at++) {
    const digit = bytes[at]! ^ ZERO;
    if (digit < 10) {
      digits = digits * 10 + digit;
      if (hasPoint) scale /= 10;
    } else if (bytes[at] === POINT && !hasPoint && at > first) hasPoint = true;
    else return NaN;
  }
  const size = digits * scale;
  if (end <= first || scale < 1 || size > Number.MAX_SAFE_INTEGER) return NaN;
  return first === start ? size : 0 - size;
}

/** `mark` is the decimal mark, where it is known. */
export function measureValue(
  field: string,
  text: FieldValue | null,
  mark: 'point' | 'comma' | undefined,
): Decimal | null | Rejection {
  const plain = text == null || mark === 'comma' ? undefined : parseDecimal(text);
  if (typeof plain === 'number') return plain;
  const trimmed = text?.trim().replace('−', '-');
  if (isBlank(trimmed)) return null;
  const value = parseDecimal(withPoint(trimmed, mark));
  if (value !== undefined && fitsNumeric(value)) return value;
  const hint = /^-?[\d.,]+$/.test(trimmed) ? ' Set events.decimal to point or comma.' : '';
  const problem = value === undefined ? `is not a number.${hint}` : 'has over 29 whole digits.';
  return { reason: 'invalid_measure', message: `${field} ${quoted(trimmed)} ${problem}` };
}

function withPoint(text: string, mark: 'point' | 'comma' | undefined): string {
  // Three digits after a comma could be thousands.
  if (mark === undefined) return text.replace(/^([+-]?\d+),(\d\d?|\d{4,})$/, '$1.$2');
  const digits = GROUPED[mark].test(text)
    ? text.replace(mark === 'point' ? /[^-\d.]/g : /[^-\d,]/g, '')
    : text;
  return mark === 'comma' ? digits.replace(',', '.') : digits;
}
