import { measuredFieldsOf, type Consumer, type Contract } from '../../contract/contract.js';
import { setDecimal, type DecimalColumn } from '../../model/decimal-column.js';
import { coded, NO_CODE, withUsedNames, type Coded } from '../dictionary.js';
import { exceedsBytes, MAX_KEY_BYTES, type Rejection } from '../input.js';
import { textAt } from '../spans.js';
import type { EventBatch } from './event.js';
import { rowFilter, type RowFilter } from './filter.js';
import { ambiguity, measureValue, shortDecimalAt } from './numbers.js';
import { joinedText, keyTooLong, Projection } from './projection.js';

/** What one consumer makes of a batch. */
export interface Selection {
  events: EventBatch;
  /** Null for an input that is rejected, or else filtered. */
  keys: Coded;
  /** For each of `measuredFields`; null where a value is empty. */
  values: DecimalColumn[];
  /** By row. It includes those of `events`. */
  rejections: Map<number, Rejection>;
}

/** Applies a consumer's filter, key and measured fields. */
export class Selector {
  private readonly keyAt: number[];
  private readonly measured: { name: string; at: number }[];
  private readonly filter: RowFilter;

  constructor(
    private readonly contract: Contract,
    consumer: Consumer,
  ) {
    const projection = new Projection(contract);
    const { slotOf } = projection;
    this.keyAt = consumer.key.map(slotOf);
    this.measured = measuredFieldsOf(consumer).map((name) => ({ name, at: slotOf(name) }));
    this.filter = rowFilter(consumer, projection);
  }

  select(events: EventBatch): Selection {
    const parts = this.keyAt.map((at) => events.fields[at]!);
    const keys = coded(events, parts, joinedText);
    const selection: Selection = {
      events,
      keys,
      values: [],
      rejections: new Map(events.rejections),
    };
    for (const row of events.rejections.keys()) keys.codes[row] = NO_CODE;
    this.filter(events, keys, selection.rejections);
    rejectLongKeys(selection);
    for (const { name, at } of this.measured) selection.values.push(this.read(selection, name, at));
    // The ledger stores the names, and must not learn the key of an input that was passed over.
    if (keys.codes.includes(NO_CODE)) selection.keys = withUsedNames(keys);
    return selection;
  }

  /** A measured field's column. A row whose value is no number loses its key. */
  private read({ events, keys: { codes }, rejections }: Selection, name: string, at: number) {
    const { length, bytes, layout } = events;
    const spans = events.fields[at]!;
    // A JSON number always has a point.
    const csv = layout.format === 'csv' ? layout : undefined;
    const mark = csv && (this.contract.events.decimal ?? csv.decimal);
    const isInDoubt = mark === undefined && csv?.delimiter === ';';
    const hasPoint = mark !== 'comma' && !isInDoubt;
    const column: DecimalColumn = { small: new Float64Array(length), large: new Map() };
    for (let row = 0; row < length; row++) {
      if (codes[row] === NO_CODE) continue;
      column.small[row] = hasPoint
        ? shortDecimalAt(bytes, spans[2 * row]!, spans[2 * row + 1]!)
        : NaN;
      if (!Number.isNaN(column.small[row])) continue;
      const text = textAt(bytes, spans, row);
      const value = (isInDoubt && ambiguity(name, text)) || measureValue(name, text, mark);
      if (typeof value !== 'object' || value === null) setDecimal(column, row, value);
      else {
        rejections.set(row, value);
        codes[row] = NO_CODE;
      }
    }
    return column;
  }
}

function rejectLongKeys({ keys: { codes, names }, rejections }: Selection): void {
  const isLong = names.map((name) => exceedsBytes(name, MAX_KEY_BYTES));
  if (!isLong.includes(true)) return;
  codes.forEach((code, row) => {
    if (!isLong[code]) return;
    rejections.set(row, keyTooLong('key'));
    codes[row] = NO_CODE;
  });
}
