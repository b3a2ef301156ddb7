import { isBlank } from '../../model/text.js';
import type { Coded } from '../dictionary.js';
import { MAX_KEY_BYTES, type Layout, type Rejection } from '../input.js';
import type { RecordColumns } from '../packed-records.js';
import { byteLengthAt, textAt, type Spans } from '../spans.js';
import type { Uncomputed } from './scan.js';

/** What may be stored of an input. */
export interface Payload {
  text: string | null;
  layout: Layout;
}

/**
 * Parsed inputs, as columns of plain data. One that cannot be used goes on too, so that every
 * consumer accounts for it. No step changes a batch: several read the same one.
 */
export interface EventBatch extends Omit<RecordColumns, 'stampsMs'> {
  source: string;
  layout: Layout;
  /** See `InputBatch`. */
  onlyFor: string | undefined;
  sources: Coded | undefined;
  /** For each slot of the `Projection`. */
  fields: Spans[];
  uncomputed: Uncomputed;
  ids: Spans;
  /** NaN unless the time was accepted. */
  timesMs: Float64Array;
  /** NaN in a file with no arrival field. */
  arrivalsMs: Float64Array;
  /** Null if the contract has no partitions. */
  partitions: Coded | null;
}

/** An input as it was read. `rawPayload` and `jsonPayload` make it fit to store. */
export interface RawInput {
  text: string;
  layout: Layout;
  attributes?: Record<string, string>;
  rejection?: Rejection;
}

export function rawInputAt(batch: EventBatch, row: number): RawInput {
  const raw: RawInput = { text: textAt(batch.bytes, batch.texts, row)!, layout: batch.layout };
  if (batch.attributes.has(row)) raw.attributes = batch.attributes.get(row);
  if (batch.rejections.has(row)) raw.rejection = batch.rejections.get(row);
  if (raw.rejection?.reason === 'too_large') {
    raw.text = raw.text.slice(0, MAX_KEY_BYTES).toWellFormed();
  }
  return raw;
}

/** A column of numbers holds NaN for null. */
export function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}

const LONGEST_BLANK = 'NULL'.length;

export function isBlankAt(bytes: Buffer, spans: Spans, row: number): boolean {
  const length = byteLengthAt(spans, row);
  return length === 0 || (length <= LONGEST_BLANK && isBlank(textAt(bytes, spans, row)));
}
