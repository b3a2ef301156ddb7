// One row of a batch as an object, for what must handle events singly: a report, or a shuffle.
import type { Contract } from '../../contract/contract.js';
import type { Decimal } from '../../model/decimal.js';
import { decimalsAt } from '../../model/decimal-column.js';
import { nameAt } from '../dictionary.js';
import { sourceAt, type InputBatch, type Rejection } from '../input.js';
import { textAt } from '../spans.js';
import { orNull, type EventBatch } from './event.js';
import { EventParser } from './parser.js';
import type { Projection } from './projection.js';
import { Scanner } from './scanner.js';
import type { Selection } from './selector.js';

/** Null where the input, or the contract, lacks it. */
export interface ParsedEvent {
  source: string;
  position: number | string;
  /** Null unless the time was accepted. */
  timeMs: number | null;
  arrivalMs: number | null;
  id: string | null;
  partition: string | null;
  sequence: string | null;
  parent: string | null;
}

/** An event as one consumer sees it. */
export interface KeyedEvent extends ParsedEvent {
  key: string;
  timeMs: number;
  /** For each of `valueNamesOf` the consumer; null where one is empty. */
  values: (Decimal | null)[];
}

/** What a consumer makes of an input. */
export type Selected = KeyedEvent | Rejection | 'filtered';

export function isKeyed<Event extends { key: string }>(
  selected: Event | Rejection | 'filtered',
): selected is Event {
  return typeof selected === 'object' && 'key' in selected;
}

export function eventAt(batch: EventBatch, row: number, { at }: Projection): ParsedEvent {
  const { bytes, fields } = batch;
  return {
    source: sourceAt(batch, row),
    position: batch.positions[row]!,
    timeMs: orNull(batch.timesMs[row]!),
    arrivalMs: orNull(batch.arrivalsMs[row]!),
    id: textAt(bytes, batch.ids, row) ?? null,
    partition: batch.partitions && nameAt(batch.partitions, row),
    sequence: at.sequence < 0 ? null : textAt(bytes, fields[at.sequence]!, row) || null,
    parent: at.parent < 0 ? null : textAt(bytes, fields[at.parent]!, row) || null,
  };
}

/** A row's key, also if it is filtered and may end an earlier revision of its id. */
export function anyKeyAt({ keys, passedOver }: Selection, row: number): string | null {
  return nameAt(keys, row) ?? (passedOver ? nameAt(passedOver, row) : null);
}

/** `parsed` is the row's `eventAt`. */
export function selectedAt(
  selection: Selection,
  row: number,
  parsed: ParsedEvent,
  key = nameAt(selection.keys, row),
): Selected {
  if (key === null) return selection.rejections.get(row) ?? 'filtered';
  const { source, position, timeMs, arrivalMs, id, partition, sequence, parent } = parsed;
  const values = decimalsAt(selection.values, row);
  return {
    source,
    position,
    timeMs: timeMs!,
    arrivalMs,
    id,
    partition,
    sequence,
    parent,
    key,
    values,
  };
}

/** The events of a batch that are not rejected. */
export function eventsIn(input: InputBatch, contract: Contract): ParsedEvent[] {
  const parser = new EventParser(contract);
  const batch = parser.parse(input);
  const rows = [...batch.timesMs.keys()].filter((row) => !batch.rejections.has(row));
  return rows.map((row) => eventAt(batch, row, parser.projection));
}

/** A file's reader asks once for each batch. */
const scanners = new WeakMap<Contract, Scanner>();

/** What the records hold in a field that the contract names, computed or not, where they hold any. */
export function textsIn(input: InputBatch, contract: Contract, field: string): string[] {
  if (!scanners.has(contract)) scanners.set(contract, new Scanner(contract));
  const scanner = scanners.get(contract)!;
  const { length, bytes, fields } = scanner.scan(input);
  const spans = fields[scanner.projection.slotOf(field)]!;
  return Array.from({ length }, (_, row) => textAt(bytes, spans, row) ?? '').filter(Boolean);
}

export function forEachSelected(
  selection: Selection,
  projection: Projection,
  visit: (selected: Selected, parsed: ParsedEvent, row: number) => void,
  keyAt?: typeof anyKeyAt,
): void {
  for (let row = 0; row < selection.events.length; row++) {
    const parsed = eventAt(selection.events, row, projection);
    visit(selectedAt(selection, row, parsed, keyAt?.(selection, row)), parsed, row);
  }
}
