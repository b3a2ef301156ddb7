import type { Consumer } from '../../contract/contract.js';
import { coded, NO_CODE, type Coded } from '../dictionary.js';
import type { Rejection } from '../input.js';
import type { EventBatch } from './event.js';
import type { Projection } from './projection.js';

/** Takes the key from each row that a consumer passes over, or must reject. */
export type RowFilter = (
  events: EventBatch,
  keys: Coded,
  rejections: Map<number, Rejection>,
) => void;

export function rowFilter(consumer: Consumer, { slotOf }: Projection): RowFilter {
  const filters = consumer.where.map(({ field, values }) => ({
    at: slotOf(field),
    values: new Set(values.flatMap(spellings)),
  }));
  return (events, keys) => {
    for (const { at, values } of filters)
      keepOnly(values, coded(events, [events.fields[at]!]), keys);
  };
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
