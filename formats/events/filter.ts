import { measuresOf, type Consumer } from '../../contract/contract.js';
import { inputsOf } from '../../model/measures/measures.js';
import { coded, NO_CODE, type Coded } from '../dictionary.js';
import type { Rejection } from '../input.js';
import type { Spans } from '../spans.js';
import type { EventBatch } from './event.js';
import type { Projection } from './projection.js';
import { firstFault } from './scan.js';

/** Takes the key from each row that a consumer passes over, or must reject. */
export type RowFilter = (
  events: EventBatch,
  keys: Coded,
  rejections: Map<number, Rejection>,
) => void;

export function rowFilter(consumer: Consumer, projection: Projection): RowFilter {
  const { slotOf } = projection;
  const filters = consumer.where.map(({ field, values }) => ({
    at: slotOf(field),
    values: new Set(values.flatMap(spellings)),
  }));
  const conditionAt = projection.conditionSlotOf(consumer.condition);
  const filterSlots = [conditionAt, ...filters.map(({ at }) => at)];
  const measured = inputsOf(measuresOf(consumer)).map(({ field }) => field);
  const valueSlots = [...consumer.key, ...measured].map(slotOf);
  return (events, keys, rejections) => {
    for (const [row, { reason }] of rejections) if (reason === 'filtered') rejections.delete(row);
    rejectUncomputed(filterSlots, events, keys, rejections);
    for (const { at, values } of filters)
      keepOnly(values, coded(events, [events.fields[at]!]), keys);
    if (conditionAt >= 0) keepWhereSet(events.fields[conditionAt]!, keys);
    // An event that is passed over needs no key and no values.
    rejectUncomputed(valueSlots, events, keys, rejections);
  };
}

function rejectUncomputed(
  slots: number[],
  ...[events, { codes }, rejections]: Parameters<RowFilter>
) {
  for (const [row, faults] of events.uncomputed) {
    const fault = firstFault(faults, slots);
    if (!fault || codes[row] === NO_CODE) continue;
    rejections.set(row, fault);
    codes[row] = NO_CODE;
  }
}

function keepWhereSet(spans: Spans, { codes }: Coded): void {
  for (let row = 0; row < codes.length; row++) if (spans[2 * row] === 0) codes[row] = NO_CODE;
}

function keepOnly(values: ReadonlySet<string>, { codes, names }: Coded, keys: Coded): void {
  const passes = names.map((name) => values.has(name));
  for (let row = 0; row < codes.length; row++) if (!passes[codes[row]!]) keys.codes[row] = NO_CODE;
}

/** Spreadsheets write TRUE and pandas True; macOS may write an accent as a separate character. */
function spellings(value: string): string[] {
  if (value === 'true') return [value, 'True', 'TRUE'];
  if (value === 'false') return [value, 'False', 'FALSE'];
  return [value, value.normalize('NFC'), value.normalize('NFD')];
}
