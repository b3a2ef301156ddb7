import { DECIMAL_ONE, formatDecimal, type Decimal } from '../../model/decimal.js';
import { canonicalNumber } from '../json/fields.js';
import { copyUnescaped } from '../json/unescape.js';
import { setSpan, type Spans } from '../spans.js';

const QUOTE = 0x22;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const LONGEST_SMALL_DECIMAL = '-9007199.254740991'.length;

/** A batch's bytes, with room after them for the texts that are not there as they must be read. */
export class TextBuffer {
  private length: number;

  /** It never writes to the bytes that it is given. */
  constructor(private room: Buffer = Buffer.alloc(1)) {
    this.length = room.length;
  }

  get bytes(): Buffer {
    return this.length === this.room.length ? this.room : this.room.subarray(0, this.length);
  }

  /** Adds a text, and makes it that of a row. */
  put(text: string | undefined, spans: Spans, row: number): void {
    if (text === undefined) return setSpan(spans, row, 0, 0);
    this.keep(this.length + this.reserve(3 * text.length).write(text, this.length), spans, row);
  }

  /** The same for a JSON string or number that is valid, but not yet as it must be read. */
  putToken(from: Buffer, start: number, end: number, spans: Spans, row: number): void {
    const isString = from[start] === QUOTE;
    const room = this.reserve(end - start);
    const copyEnd = isString ? copyUnescaped(from, start + 1, end - 1, room, this.length) : -1;
    if (copyEnd >= 0) return this.keep(copyEnd, spans, row);
    const token = from.toString('utf8', start, end);
    this.put(isString ? (JSON.parse(token) as string) : canonicalNumber(token), spans, row);
  }

  /** The same for `formatDecimal(value)`, without making the string of a small one. */
  putDecimal(value: Decimal, spans: Spans, row: number): void {
    if (typeof value !== 'number') return this.put(formatDecimal(value), spans, row);
    const room = this.reserve(LONGEST_SMALL_DECIMAL);
    let end = this.length;
    if (value < 0) room[end++] = MINUS;
    const whole = Math.floor(Math.abs(value) / DECIMAL_ONE) | 0;
    const fraction = (Math.abs(value) - whole * DECIMAL_ONE) | 0;
    let digits = 1;
    for (let limit = 10; whole >= limit; limit *= 10) digits++;
    end = writeDigits(whole, digits, room, end);
    if (fraction > 0) {
      room[end] = POINT;
      end = writeDigits(fraction, 9, room, end + 1);
      while (room[end - 1] === ZERO) end--;
    }
    this.keep(end, spans, row);
  }

  private reserve(count: number): Buffer {
    const { room } = this;
    const needed = this.length + count + 1;
    if (needed > room.length) room.copy((this.room = Buffer.alloc(Math.ceil(1.5 * needed))));
    return this.room;
  }

  /** A NUL follows it, as one does each record. */
  private keep(end: number, spans: Spans, row: number): void {
    setSpan(spans, row, this.length, end);
    this.room[end] = 0;
    this.length = end + 1;
  }
}

function writeDigits(value: number, count: number, room: Buffer, start: number): number {
  for (let at = start + count - 1; at >= start; at--, value = (value / 10) | 0) {
    room[at] = ZERO + (value % 10);
  }
  return start + count;
}
