import type { Operation } from '../../model/expressions/term.js';
import { shortDecimalAt } from '../numbers.js';
import type { Spans } from '../spans.js';

const LONGEST_SHORT_DECIMAL = 20;

/** The event in hand. */
export class Cursor {
  bytes: Buffer = Buffer.alloc(0);
  /** For each of `fieldsOf(contract)`. */
  inputs: Spans[] = [];
  row = 0;
  /** How many events have been in hand. */
  turn = 0;
  /** Whether a number that is only digits and a point can be taken as it stands. */
  hasPlainNumbers = true;
}

/** A field of the input, for expressions. It reads the batch's bytes where they are. */
export function inputField(cursor: Cursor, input: number): Operation {
  const start = () => cursor.inputs[input]![2 * cursor.row]!;
  const end = () => cursor.inputs[input]![2 * cursor.row + 1]!;
  // A loop may ask for a long text at every item.
  let text: string | null = null;
  let turn = -1;
  return {
    type: 'any',
    value() {
      if (turn === cursor.turn) return text;
      turn = cursor.turn;
      return (text = start() === end() ? null : cursor.bytes.toString('utf8', start(), end()));
    },
    inPlace: {
      number() {
        const isShort = cursor.hasPlainNumbers && end() - start() <= LONGEST_SHORT_DECIMAL;
        return isShort ? shortDecimalAt(cursor.bytes, start(), end()) : NaN;
      },
      isAnyOf(texts) {
        const wanted = texts.map((text) => Buffer.from(text));
        return () => (start() === end() ? null : isAmong(wanted, cursor.bytes, start(), end()));
      },
    },
  };
}

function isAmong(wanted: Buffer[], bytes: Buffer, start: number, end: number): boolean {
  const length = end - start;
  for (const text of wanted) {
    if (text.length !== length) continue;
    let same = 0;
    while (same < length && text[same] === bytes[start + same]) same++;
    if (same === length) return true;
  }
  return false;
}
