// The end of a file, which its writer may be half-way through.
import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { fieldsOf, type Contract } from '../../contract/contract.js';
import { columnIndex } from '../../formats/csv/cells.js';
import { fieldReader } from '../../formats/events/field-reader.js';
import { eventsIn, textsIn } from '../../formats/events/single-events.js';
import { needsUnpacking } from '../../formats/events/unpacker.js';
import type { InputBatch, InputRecord, Layout } from '../../formats/input.js';
import { HOUR_MS } from '../../model/time/duration.js';

const ABANDONED_AFTER_MS = HOUR_MS;

export interface FileBatch extends InputBatch {
  /**
   * Set on a last record that no line ending closes. It is `unfinished` if its writer may yet
   * change what it says.
   */
  ending?: 'unended' | 'unfinished';
}

export function mayStillGrow(path: string): boolean {
  return Date.now() - statSync(path).mtimeMs < ABANDONED_AFTER_MS;
}

/** False for a row of units or of totals. A time that is only written another way has digits. */
export function hasTime(record: InputRecord, layout: Layout, contract: Contract): boolean {
  const times = textsIn({ source: '', layout, records: [record] }, contract, contract.events.time);
  return /\d/.test(times[0] ?? '');
}

/** Sorts what a splitter held at the end of a file into what is settled and what may change. */
export function endOfFile(
  held: InputBatch,
  endsInMidLine: boolean,
  contract: Contract,
): FileBatch[] {
  const { layout, records } = held;
  const last = records.at(-1);
  // Lines are held below an open quote. If there is an event among them, the quote is a stray.
  const isOneRecord =
    records.length > 1 && eventsIn({ ...held, records: records.slice(1) }, contract).length === 0;
  if (isOneRecord) return [{ ...held, ending: 'unfinished' }];
  if (!last || (!endsInMidLine && layout.format === 'csv' && records.length > 1)) return [held];
  const ending = isWhole(last, layout, contract) ? 'unended' : 'unfinished';
  return [
    { ...held, records: records.slice(0, -1) },
    { ...held, records: [last], ending },
  ];
}

/** Whether some contract could read it. */
export function isWellFormed({ text, rejection }: InputRecord, layout: Layout): boolean {
  return !rejection && Array.isArray(fieldReader(layout, [])(text));
}

/** Whether more text on its line could change nothing that the contract reads. */
function isWhole(record: InputRecord, layout: Layout, contract: Contract): boolean {
  if (!isWellFormed(record, layout)) return false;
  if (layout.format === 'json' || record.text.endsWith('"')) return true;
  const last = layout.columns.findLastIndex(Boolean);
  return fieldsRead(layout, contract).every((field) => columnIndex(layout.columns, field) !== last);
}

/** Whether a record says what its first `length` characters said. */
export function readsTheSame(text: string, length: number, layout: Layout, contract: Contract) {
  const read = fieldReader(layout, fieldsRead(layout, contract));
  return isDeepStrictEqual(read(text), read(text.slice(0, length)));
}

/** Any column may matter to a transform, or hold the body. */
function fieldsRead(layout: Layout, contract: Contract): string[] {
  return layout.format === 'csv' && needsUnpacking(contract) ? layout.columns : fieldsOf(contract);
}
