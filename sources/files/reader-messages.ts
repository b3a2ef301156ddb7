import type { MessagePort } from 'node:worker_threads';
import type { InputRecord, Rejection } from '../../formats/input.js';
import type { FileToScan, ScannedBatch } from './scanned.js';

/** What the reader thread starts with. */
export interface ReaderData {
  file: FileToScan;
  port: MessagePort;
  /** Shared: how many more batches it may send before the pipeline takes one. */
  room: Int32Array;
}

export type ReaderMessage =
  | { kind: 'batch'; batch: PackedBatch }
  | { kind: 'warning'; message: string }
  /** An error loses its class on the way, so the exit code stands for it. */
  | { kind: 'error'; message: string; exitCode: 1 | 2 }
  | { kind: 'end' };

/** Objects cross to another thread slowly, and arrays of numbers fast. */
interface PackedBatch extends Omit<ScannedBatch, 'records'> {
  /** For each record, its line and the length of its part of the scan's text. */
  records: Float64Array;
  rejections: [record: number, Rejection][];
}

export function packBatch(batch: ScannedBatch): PackedBatch {
  const records = new Float64Array(2 * batch.records.length);
  const rejections: PackedBatch['rejections'] = [];
  batch.records.forEach(({ position, text, rejection }, index) => {
    records[2 * index] = position as number;
    records[2 * index + 1] = text.length;
    if (rejection) rejections.push([index, rejection]);
  });
  return { ...batch, records, rejections };
}

export function unpackBatch({ records: numbers, rejections, ...batch }: PackedBatch): ScannedBatch {
  const { text } = batch.scan!;
  const records = new Array<InputRecord>(numbers.length / 2);
  for (let index = 0, start = 1; index < records.length; index++) {
    const end = start + numbers[2 * index + 1]!;
    records[index] = { position: numbers[2 * index]!, text: text.slice(start, end) };
    start = end + 1;
  }
  for (const [index, rejection] of rejections) records[index]!.rejection = rejection;
  return { ...batch, records };
}
