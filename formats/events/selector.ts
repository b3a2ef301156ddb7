import { measuresOf, type Consumer, type Contract } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import type { DecimalColumn } from '../../model/decimal-column.js';
import { inputsOf } from '../../model/measures/measures.js';
import { coded, NO_CODE, withUsedNames, type Coded } from '../dictionary.js';
import { exceedsBytes, MAX_KEY_BYTES, type Rejection } from '../input.js';
import type { EventBatch } from './event.js';
import { rowFilter, type RowFilter } from './filter.js';
import { measureColumn } from './measure-columns.js';
import { joinedText, keyTooLong, Projection } from './projection.js';
import { revisionReader } from './revision-columns.js';

/** What one consumer makes of a batch. */
export interface Selection {
  events: EventBatch;
  /** Null for an input that is rejected, or else filtered. */
  keys: Coded;
  /** For each of `valueNamesOf` the consumer; null where a value is empty. */
  values: DecimalColumn[];
  /** With revisions: the keys of the filtered inputs that may end an earlier revision of their id. */
  passedOver?: Coded;
  /** By row. It includes those of `events`. */
  rejections: Map<number, Rejection>;
}

/** Applies a consumer's filter, key and measured fields. */
export class Selector {
  private readonly keyAt: number[];
  private readonly inputs;
  private readonly filter: RowFilter;
  private readonly readRevisions;

  constructor(
    private readonly contract: Contract,
    consumer: Consumer,
  ) {
    const projection = new Projection(contract);
    const { slotOf, amountSlotOf } = projection;
    this.keyAt = consumer.key.map(slotOf);
    this.inputs = inputsOf(measuresOf(consumer)).map((one) => ({
      ...one,
      at: one.input === 'number' ? amountSlotOf(one.field) : slotOf(one.field),
    }));
    this.filter = rowFilter(consumer, projection);
    this.readRevisions =
      hasRevisions(contract, consumer) && revisionReader(contract.events, projection);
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
    const wanted = { events, codes: keys.codes, rejections: selection.rejections };
    const filterAndMeasure = () => {
      this.filter(events, keys, selection.rejections);
      selection.values = this.inputs.map((input) => measureColumn(wanted, input, this.contract));
    };
    if (this.readRevisions) {
      const { values, passedOver } = this.readRevisions(wanted, keys.names, filterAndMeasure);
      selection.values.push(...values);
      selection.passedOver = passedOver;
    } else filterAndMeasure();
    rejectLongKeys(selection);
    // The ledger stores the names, and must not learn the key of an input that was passed over.
    if (keys.codes.includes(NO_CODE)) selection.keys = withUsedNames(keys);
    return selection;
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
