import { hash } from 'node:crypto';
import type { Contract } from '../../contract/contract.js';
import { setDecimal, type DecimalColumn } from '../../model/decimal-column.js';
import { DECIMAL_ONE } from '../../model/decimal.js';
import type { MeasureInput } from '../../model/measures/measures.js';
import { isBlank } from '../../model/text.js';
import { coded, NO_CODE } from '../dictionary.js';
import type { Rejection } from '../input.js';
import { textAt } from '../spans.js';
import { isBlankAt, type EventBatch } from './event.js';
import { numberIn, numberStyleOf, shortDecimalAt } from '../numbers.js';

/** The rows of a batch that a consumer still wants: those with a code. A rejected row loses its own. */
export interface Wanted {
  events: EventBatch;
  codes: Int32Array;
  rejections: Map<number, Rejection>;
}

/** An input, and its field's slot. */
type Slotted = MeasureInput & { at: number };

export function emptyColumn(length: number): DecimalColumn {
  return { small: new Float64Array(length).fill(NaN), large: new Map() };
}

/** What a measure takes from each wanted row. */
export function measureColumn(wanted: Wanted, input: Slotted, contract: Contract): DecimalColumn {
  if (input.input === 'presence') return presences(wanted, input);
  return input.input === 'hash' ? hashes(wanted, input) : numbers(wanted, input, contract);
}

function numbers(
  { events, codes, rejections }: Wanted,
  { field, at }: Slotted,
  contract: Contract,
) {
  const { length, bytes, layout } = events;
  const spans = events.fields[at]!;
  const style = numberStyleOf(layout, contract.events);
  const hasPoint = style.isPlain;
  const column = emptyColumn(length);
  for (let row = 0; row < length; row++) {
    if (codes[row] === NO_CODE) continue;
    if (hasPoint) column.small[row] = shortDecimalAt(bytes, spans[2 * row]!, spans[2 * row + 1]!);
    if (!Number.isNaN(column.small[row])) continue;
    const value = numberIn(style, field, textAt(bytes, spans, row));
    if (typeof value !== 'object' || value === null) setDecimal(column, row, value);
    else {
      rejections.set(row, value);
      codes[row] = NO_CODE;
    }
  }
  return column;
}

function presences({ events, codes }: Wanted, { at }: Slotted) {
  const column = emptyColumn(events.length);
  codes.forEach((code, row) => {
    if (code === NO_CODE) return;
    column.small[row] = isBlankAt(events.bytes, events.fields[at]!, row) ? 0 : DECIMAL_ONE;
  });
  return column;
}

/** 96 bits, which a NUMERIC holds as a whole number. A million values collide once in 10^17. */
function hashOf(text: string): bigint {
  return BigInt(`0x${hash('sha256', text).slice(0, 24)}`) * BigInt(DECIMAL_ONE);
}

function hashes({ events, codes }: Wanted, { at }: Slotted) {
  const texts = coded(events, [events.fields[at]!]);
  const known = texts.names.map((text) => (isBlank(text) ? null : hashOf(text)));
  const column = emptyColumn(events.length);
  codes.forEach((code, row) => {
    if (code !== NO_CODE) setDecimal(column, row, known[texts.codes[row]!]!);
  });
  return column;
}
