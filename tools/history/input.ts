import { fieldsOf, measuredFields, type Consumer, type Contract } from '../../contract/contract.js';
import type { ParsedEvent } from '../../formats/events/event.js';
import { EventParser } from '../../formats/events/parser.js';
import type { InputBatch, Rejection } from '../../formats/input.js';
import { detached } from '../../model/text.js';
import type { ReadOnce } from '../../sources/files/read-once.js';
import { valuesWriter } from '../../transforms/consumer/account.js';
import { selector } from '../../transforms/consumer/select.js';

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

const kept = (text: string | null | undefined) => (text ? detached(text) : null);

/** Reads records as a consumer's run does. Windows and totals are the caller's. */
export function eventReader(contract: Contract, consumer: Consumer) {
  const { partition, sequence } = contract.events;
  const parser = new EventParser(contract);
  const choose = selector(contract, consumer);
  const writeValues = valuesWriter(measuredFields(consumer));
  const sequenceAt = sequence === undefined ? -1 : fieldsOf(contract).indexOf(sequence);
  const read = (parsed: ParsedEvent): Reading => {
    const chosen = parsed.rejection ?? choose(parsed);
    if (chosen === 'filtered' || !('key' in chosen)) return chosen;
    return {
      id: kept(parsed.id),
      key: detached(chosen.key),
      event_time: chosen.timeMs,
      partition: partition === undefined ? null : detached(parsed.partition),
      sequence: sequenceAt < 0 ? null : kept(parsed.fields[sequenceAt]),
      measure_values: writeValues(chosen.values),
    };
  };
  return (batch: InputBatch, visit: (reading: Reading, position: number | string) => void): void =>
    parser.parse(batch, (parsed) => visit(read(parsed), parsed.position));
}

export function isEvent(reading: Reading): reading is ReadEvent {
  return reading !== 'filtered' && 'key' in reading;
}
