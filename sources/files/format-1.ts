// Format 1 knew a file by a checksum of its bytes, which says nothing of its records.
import { resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Contract } from '../../contract/contract.js';
import { decompressed, type Bytes } from '../../formats/bytes.js';
import type { InputRecord } from '../../formats/input.js';
import { batchesOf, bytesOf } from './batches.js';
import { checksumAfter, digestOf, hashedBatchesOf, sliceOf } from './checksums.js';
import { advance, type KnownFile } from './known-file.js';

export interface Format1File {
  source: string;
  path: string;
  bytes: number;
  crc: number;
  records: number;
  isDone: boolean;
  tailLength?: number;
}

export function fromFormat1({ source, path, isDone, ...format1 }: Format1File): KnownFile {
  const { bytes, records } = format1;
  return {
    sources: [source],
    lastPosition: 0,
    marks: [],
    missed: [],
    hasUnread: !isDone,
    ...(bytes > 0 && { place: { path: resolve(path), bytes } }),
    ...(records > 0 && { format1 }),
  };
}

/** Gives checksums to each of the files that this one begins with, as it is or inflated. */
export async function upgradeFrom(path: string, files: KnownFile[], contract: Contract) {
  const found = new Set([
    ...(await beginningsOf(bytesOf(path), files)),
    ...(await beginningsOf(decompressed(bytesOf(path), path), files)),
  ]);
  for (const file of found) await learn(file, path, contract);
  return found;
}

async function beginningsOf(bytes: Bytes, files: KnownFile[]): Promise<KnownFile[]> {
  const waiting = files.toSorted((a, b) => b.format1!.bytes - a.format1!.bytes);
  const found: KnownFile[] = [];
  if (waiting.length === 0) return found;
  let [offset, crc] = [0, 0];
  for await (const chunk of bytes) {
    while (waiting.length > 0 && waiting.at(-1)!.format1!.bytes <= offset + chunk.length) {
      const file = waiting.pop()!;
      const { bytes: length, crc: expected } = file.format1!;
      if (crc32(chunk.subarray(0, length - offset), crc) === expected) found.push(file);
    }
    if (waiting.length === 0) break;
    [offset, crc] = [offset + chunk.length, crc32(chunk, crc)];
  }
  return found;
}

/**
 * Format 1 took the objects on one line for one record, and rejected it. If that line was the last
 * and had no end, it is read again, since it may be the whole file.
 */
async function recount(file: KnownFile, path: string, contract: Contract) {
  const { records: lines, tailLength } = file.format1!;
  let [line, count] = [0, 0];
  let lastLine: { before: number; first: InputRecord } | undefined;
  reading: for await (const { records } of batchesOf(bytesOf(path), path, { contract })) {
    for (const record of records) {
      if (!record.sharesLine && ++line > lines) break reading;
      if (line === lines) lastLine ??= { before: count, first: record };
      count++;
    }
  }
  if (!lastLine) return { count: count + lines - line, tailLength };
  if (tailLength === undefined) return { count };
  const { before, first } = lastLine;
  if (tailLength <= first.text.length || count === before + 1) {
    return { count: before + 1, tailLength };
  }
  return { count: before, usedPosition: first.position as number };
}

async function learn(file: KnownFile, path: string, contract: Contract): Promise<void> {
  const { count, tailLength, usedPosition } = await recount(file, path, contract);
  const take = (batch: Parameters<typeof advance>[1]) => {
    if (batch.records.length === 0) return;
    file.head ??= digestOf(batch.records.at(0)!);
    file.lastPosition = batch.records.at(-1)!.position as number;
    advance(file, batch, false);
  };
  for await (const batch of hashedBatchesOf(path, { contract })) {
    take(sliceOf(batch, 0, count - 1));
    if (batch.end.records < count) continue;
    // The last record gets its checksum as it was read, in case it has grown since.
    const last = sliceOf(batch, count - 1, count);
    const records = Array.from(last.records, (one) => ({
      ...one,
      text: one.text.slice(0, tailLength),
    }));
    const ending = tailLength === undefined ? undefined : 'unended';
    take({ ...last, records, ending, end: checksumAfter(last.start, records) });
    break;
  }
  file.lastPosition = usedPosition ?? file.lastPosition;
  delete file.format1;
}
