// A transform is given JavaScript's numbers, but one that a double would change keeps its digits.
import type { Rejection } from '../input.js';
import { parseExactly } from '../json/fields.js';

const MARK = '\u0000number:';

/** A fraction with more digits than a double holds. Arithmetic on it gives an ordinary number. */
class LongFraction extends Number {
  constructor(private readonly digits: string) {
    super(digits);
  }

  override toString(): string {
    return this.digits;
  }

  toJSON(): string {
    return this.digits;
  }
}

export type Event = Record<string, unknown>;

/** A whole number that is too large becomes text, since it is an id more often than an amount. */
export function parseEvent(text: string): { record: Event } | Rejection {
  let hasLongFraction = false;
  const parsed = parseExactly(text, (number) => {
    if (String(Number(number)) === number) return number;
    if (!number.includes('.')) return `"${number}"`;
    hasLongFraction = true;
    return JSON.stringify(MARK + number);
  });
  if (hasLongFraction && 'record' in parsed) revive(parsed.record);
  return parsed;
}

function revive(owner: Event): void {
  for (const [name, value] of Object.entries(owner)) {
    if (typeof value === 'object' && value !== null) revive(value as Event);
    if (typeof value !== 'string' || !value.startsWith(MARK)) continue;
    owner[name] = new LongFraction(value.slice(MARK.length));
  }
}

/** A value as a field's text. `spell` is given the text of each number. */
export function textOf(value: unknown, spell: (number: string) => string): string | undefined {
  const isNumber = (one: unknown) => typeof one === 'number' || typeof one === 'bigint';
  if (typeof value === 'string') return value.toWellFormed();
  if (isNumber(value) || value instanceof Number) return spell(value.toString());
  if (value instanceof Date) return value.toISOString();
  if (value === null) return undefined;
  return JSON.stringify(value, (_, one: unknown) => (isNumber(one) ? spell(String(one)) : one));
}
