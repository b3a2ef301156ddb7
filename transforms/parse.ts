import type { Contract } from '../contract/contract.js';
import { doubtCounter } from '../formats/events/doubts.js';
import { orNull, rawInputAt, type EventBatch } from '../formats/events/event.js';
import { EventParser } from '../formats/events/parser.js';
import { rawPayload, type Redaction } from '../formats/events/payload.js';
import { TextBuffer } from '../formats/events/text-buffer.js';
import { sourceAt, type InputBatch, type Rejection } from '../formats/input.js';
import { spansFor, textAt, type Spans } from '../formats/spans.js';
import { offerTransform } from '../formats/unpacking/transform.js';
import { columnsCoder, jsonCoder } from '../runners/coders.js';
import { defineDoFn } from '../runners/dofn.js';
import type { NewRow } from '../store/relation.js';
import { inputId, type REJECTED } from '../store/tables.js';

export type RejectedRow = NewRow<typeof REJECTED>;

interface ParseConfig {
  contract: Contract;
  runId: string;
  /** The module of the contract's transform. */
  transformCode?: string;
  /** Whether events may leave this process, so that redacting cannot wait until one is stored. */
  redactsNow?: boolean;
}

interface Parsed {
  events: EventBatch;
  rejected: RejectedRow;
}

/** Batches of records in; batches of events out, and a row for each that no consumer can use. */
export const parse = defineDoFn<ParseConfig, InputBatch, Parsed>(
  'Parse',
  { events: columnsCoder(), rejected: jsonCoder() },
  ({ contract, runId, transformCode, redactsNow }, context) => {
    if (transformCode !== undefined) offerTransform(transformCode);
    const { emit } = context;
    const parser = new EventParser(contract);
    const countDoubts = doubtCounter(contract, parser, (name, count) => {
      context.counter(name).value += count;
    });
    const redaction = contract.events;
    return {
      memory: parser.times.memory,
      process(input) {
        if (input.records.length === 0) return;
        const batch = parser.parse(input);
        if (batch.onlyFor === undefined) countDoubts(batch);
        const origin = { runId, redaction, consumer: batch.onlyFor };
        for (const row of rejectedRows(batch, [...batch.rejections], origin)) emit.rejected(row);
        emit.events(redactsNow && redaction.redact.length > 0 ? redacted(batch, redaction) : batch);
      },
    };
  },
);

/** New bytes, which hold only the contract's fields and what may be stored. */
function redacted(batch: EventBatch, redaction: Redaction): EventBatch {
  const buffer = new TextBuffer();
  const column = (textOf: (row: number) => string | undefined) => {
    const spans = spansFor(batch.length);
    for (let row = 0; row < batch.length; row++) buffer.put(textOf(row), spans, row);
    return spans;
  };
  const copy = (spans: Spans) => column((row) => textAt(batch.bytes, spans, row));
  const texts = column((row) => rawPayload(rawInputAt(batch, row), redaction).text ?? '');
  const [fields, ids] = [batch.fields.map(copy), copy(batch.ids)];
  return { ...batch, bytes: buffer.bytes, texts, fields, ids, attributes: new Map() };
}

/** In the order of the input. */
export function rejectedRows(
  batch: EventBatch,
  rejections: [row: number, Rejection][],
  { runId, redaction, consumer }: { runId: string; redaction: Redaction; consumer?: string },
): RejectedRow[] {
  return rejections
    .filter(([, { reason }]) => reason !== 'filtered')
    .toSorted(([a], [b]) => a - b)
    .map(([row, { reason, message }]) => {
      const payload = rawPayload(rawInputAt(batch, row), redaction);
      const [source, position] = [sourceAt(batch, row), batch.positions[row]!];
      return {
        consumer: consumer ?? null,
        run_id: runId,
        input_id: inputId(runId, source, position),
        source,
        position: String(position),
        reason,
        message,
        arrival_time: orNull(batch.arrivalsMs[row]!),
        payload: payload.text,
        layout: JSON.stringify(payload.layout),
      };
    });
}
