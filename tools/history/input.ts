import { type Consumer, type Contract } from '../../contract/contract.js';
import { valueNamesOf } from '../../contract/values.js';
import { EventParser } from '../../formats/events/parser.js';
import { Selector } from '../../formats/events/selector.js';
import {
  anyKeyAt,
  forEachSelected,
  isKeyed,
  type KeyedEvent,
} from '../../formats/events/single-events.js';
import type { InputBatch, Rejection } from '../../formats/input.js';
import type { ReadOnce } from '../../sources/files/read-once.js';
import { valuesWriter } from '../../store/measure-values.js';

/** A report's files, given the contract that reads them and what is known of their run. */
export type ReportInput = (
  contract: Contract,
  run: Pick<ReadOnce, 'isOpen' | 'readByRun'>,
) => AsyncIterable<InputBatch>;

/** An event from a file or a stored payload, spelled as the ledger would spell it. */
export interface ReadEvent {
  id: string | null;
  key: string;
  event_time: number;
  partition: string | null;
  sequence: string | null;
  measure_values: string | null;
}

export type Reading = ReadEvent | Rejection | 'filtered';

/**
 * Reads records into what a consumer's ledger would hold. Windows and totals are the caller's, and
 * so are revisions: a deletion, and a filtered record that has an id, are events whose values say so.
 */
export function ledgerEventReader(contract: Contract, consumer: Consumer) {
  const parser = new EventParser(contract);
  const selector = new Selector(contract, consumer);
  const writeValues = valuesWriter(valueNamesOf(contract, consumer));
  const spelled = ({ id, key, timeMs, partition, sequence, values }: KeyedEvent): ReadEvent => ({
    id,
    key,
    event_time: timeMs,
    partition,
    sequence,
    measure_values: writeValues(values),
  });
  return (batch: InputBatch, visit: (reading: Reading) => void): void =>
    forEachSelected(
      selector.select(parser.parse(batch)),
      parser.projection,
      (selected) => visit(isKeyed(selected) ? spelled(selected) : selected),
      anyKeyAt,
    );
}
