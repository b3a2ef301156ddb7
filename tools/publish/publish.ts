import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsOf, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { columnIndex } from '../../formats/csv/cells.js';
import { fieldReader } from '../../formats/events/field-reader.js';
import { jsonPayload } from '../../formats/events/payload.js';
import {
  JSON_LAYOUT,
  type InputBatch,
  type InputRecord,
  type Layout,
} from '../../formats/input.js';
import { timeParser } from '../../model/time/time-text.js';
import { generate, type GenerateOptions } from '../../sources/generate.js';
import type { Publisher } from '../../sources/pubsub/publisher.js';

export interface PublishOptions {
  /** Gives CSV columns the contract's spelling, and says how times are written. */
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
  let skipped = 0;
  let hasWarnedOfCommas = false;
  for await (const batch of batches) {
    const layout = respelled(batch.layout, contract);
    const read = fieldReader(layout, names);
    if (layout.format === 'csv' && layout.decimal === 'comma' && !hasWarnedOfCommas) {
      warn(`${batch.source} has decimal commas: the run's contract needs events.decimal: comma.`);
      hasWarnedOfCommas = true;
    }
    for (const { text, position, rejection } of batch.records) {
      if (rejection) {
        warn(`${batch.source}:${position} is not sent. ${rejection.message}`);
        skipped++;
        continue;
      }
      // An unreadable record goes as it is, so that the run accounts for it.
      const fields = layout.format === 'json' && names.length === 0 ? [] : read(text);
      if (!Array.isArray(fields)) {
        await publisher.add({ data: Buffer.from(text) });
        continue;
      }
      const pauseMs = waitMs?.(fields.at(-1));
      if (pauseMs && pauseMs > 0) await Promise.all([publisher.flush(), sleep(pauseMs)]);
      const copied = attributes.flatMap((name, at) => (fields[at] ? [[name, fields[at]]] : []));
      const body = jsonPayload({ text, layout }, { redact: [] });
      await publisher.add({
        data: Buffer.from(body),
        attributes: Object.fromEntries(copied) as Record<string, string>,
      });
    }
    await publisher.flush();
  }
  return skipped;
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
