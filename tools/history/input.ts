import { measuresOf, type Consumer, type Contract } from '../../contract/contract.js';
import { EventParser } from '../../formats/events/parser.js';
import { isKeyed, type KeyedEvent } from '../../formats/events/projection.js';
import type { InputBatch, Rejection } from '../../formats/input.js';
import { detached } from '../../model/text.js';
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

const kept = (text: string | null) => text && detached(text);

/** Reads records into what a consumer's ledger would hold. Windows and totals are the caller's. */
export function ledgerEventReader(contract: Contract, consumer: Consumer) {
  const parser = new EventParser(contract);
  const { projection } = parser;
  const select = projection.selector(consumer);
  const writeValues = valuesWriter(measuresOf(consumer));
  const spelled = ({ key, timeMs, values, parsed }: KeyedEvent): ReadEvent => ({
    id: kept(parsed.id),
    key: detached(key),
    event_time: timeMs,
    partition: kept(projection.partitionOf(parsed)),
    sequence: kept(projection.textAt(parsed, projection.at.sequence)),
    measure_values: writeValues(values),
  });
  return (batch: InputBatch, visit: (reading: Reading) => void): void =>
    parser.parse(batch, (parsed) => {
      const selected = select(parsed);
      visit(isKeyed(selected) ? spelled(selected) : selected);
    });
}
