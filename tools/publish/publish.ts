import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsOf, numericFieldsOf, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { columnIndex } from '../../formats/csv/cells.js';
import { fieldReader } from '../../formats/events/field-reader.js';
import { jsonPayload } from '../../formats/events/payload.js';
import { Scanner } from '../../formats/events/scanner.js';
import {
  JSON_LAYOUT,
  type InputBatch,
  type InputRecord,
  type Layout,
} from '../../formats/input.js';
import { measureValue, numberIn, numberStyleOf } from '../../formats/numbers.js';
import { textAt } from '../../formats/spans.js';
import { formatDecimal } from '../../model/decimal.js';
import { timeParser } from '../../model/time/time-text.js';
import { generate, type GenerateOptions } from '../../sources/generate.js';
import type { Publisher } from '../../sources/pubsub/publisher.js';

export interface PublishOptions {
  /** Gives CSV columns the contract's spelling, and says how fields, times and numbers are read. */
  contract?: Contract;
  /** Fields that are copied into attributes. */
  attributes: readonly string[];
  /** Keeps the gaps between the times in `field`, divided by `speed`. */
  pace?: { field: string; speed: number };
  warn: (message: string) => void;
}

/** Sends each record as one JSON message. Returns how many records could not be sent as they are. */
export async function publish(
  batches: AsyncIterable<InputBatch> | Iterable<InputBatch>,
  publisher: Publisher,
  { contract, attributes, pace, warn }: PublishOptions,
): Promise<number> {
  const names = [...attributes, ...(pace ? [pace.field] : [])];
  const waitMs = pace && pacer(pace, contract);
  const computedIn = contract && names.length > 0 ? computer(contract, names) : undefined;
  let skipped = 0;
  for await (const batch of batches) {
    const layout = respelled(batch.layout, contract);
    const read = fieldReader(layout, names);
    const bodyOf = bodyWriter(layout, contract);
    const computed = computedIn?.(batch);
    let row = -1;
    for (const { text, position, rejection } of batch.records) {
      row++;
      if (rejection) {
        warn(`${batch.source}:${position} is not sent. ${rejection.message}`);
        skipped++;
        continue;
      }
      // An unreadable record goes as it is, so that the run accounts for it.
      const own = layout.format === 'json' && names.length === 0 ? [] : read(text);
      if (!Array.isArray(own)) {
        await publisher.add({ data: Buffer.from(text) });
        continue;
      }
      const made = computed?.(row);
      const fields = own.map((value, at) => made?.[at] ?? value);
      // A record that the transform filters need have no time.
      const pauseMs = made === null ? 0 : waitMs?.(fields.at(-1));
      if (pauseMs && pauseMs > 0) await Promise.all([publisher.flush(), sleep(pauseMs)]);
      const copied = attributes.flatMap((name, at) => (fields[at] ? [[name, fields[at]]] : []));
      await publisher.add({
        data: Buffer.from(bodyOf(text)),
        attributes: Object.fromEntries(copied) as Record<string, string>,
      });
    }
    await publisher.flush();
  }
  return skipped;
}

/** Reads fields as a run would, computed or in a body. Null for a row that gives it no event. */
function computer(contract: Contract, names: string[]) {
  const scanner = new Scanner({ ...contract, events: { ...contract.events, required: names } });
  return (batch: InputBatch) => {
    const { bytes, fields, unreadable } = scanner.scan(batch);
    const columns = scanner.projection.requiredAt.map((slot) => fields[slot]!);
    return (row: number) =>
      unreadable.has(row) ? null : columns.map((spans) => textAt(bytes, spans, row));
  };
}

/** A message has no file to show its decimal mark, so a number that needs one is written plainly. */
function bodyWriter(layout: Layout, contract: Contract | undefined): (text: string) => string {
  const asJson = (text: string) => jsonPayload({ text, layout }, { redact: [] });
  if (layout.format !== 'csv' || !contract) return asJson;
  const style = numberStyleOf(layout, contract.events);
  const numeric = numericFieldsOf(contract).filter((name) => layout.columns.includes(name));
  return (text) => {
    const record = JSON.parse(asJson(text)) as Record<string, string>;
    for (const name of numeric) {
      const value = numberIn(style, name, record[name]);
      const isMisread = value !== measureValue(name, record[name], undefined);
      if (isMisread && typeof value !== 'object') record[name] = formatDecimal(value);
    }
    return JSON.stringify(record);
  };
}

export function* generatedBatches(options: GenerateOptions): Generator<InputBatch> {
  const batch = () => ({
    source: options.stream,
    layout: JSON_LAYOUT,
    records: [] as InputRecord[],
  });
  let [next, position] = [batch(), 0];
  for (const event of generate(options)) {
    if (next.records.push({ position: ++position, text: JSON.stringify(event) }) < 1000) continue;
    yield next;
    next = batch();
  }
  yield next;
}

/** A header may differ from the contract in case or spacing, and a JSON member may not. */
function respelled(layout: Layout, contract: Contract | undefined): Layout {
  if (layout.format !== 'csv' || !contract) return layout;
  const columns = [...layout.columns];
  const { body } = contract.events;
  for (const field of [...fieldsOf(contract), ...(body ? [body.field] : [])]) {
    const index = columnIndex(layout.columns, field);
    if (index < 0) continue;
    if (contract.transform && columns[index] !== field) {
      throw new UsageError(
        `The contract's "${field}" is "${columns[index]}" in the file. Spell it as the file does: a message has one name for both the contract and its transform.`,
      );
    }
    columns[index] = field;
  }
  return { ...layout, columns };
}

/** Returns how long from now a record with this time is due. */
function pacer({ field, speed }: { field: string; speed: number }, contract?: Contract) {
  const parse = timeParser(
    contract?.events.timeFormat ?? 'auto',
    contract?.events.timeZone ?? 'UTC',
  );
  let first: { timeMs: number; sentMs: number } | undefined;
  return (text: string | undefined): number => {
    const timeMs = parse(text ?? '');
    if (Number.isNaN(timeMs) && !first) {
      throw new UsageError(
        `The first record has no time in "${field}". Name the field with --pace-by, and its format with --contract.`,
      );
    }
    first ??= { timeMs, sentMs: performance.now() };
    return first.sentMs + (timeMs - first.timeMs) / speed - performance.now();
  };
}
