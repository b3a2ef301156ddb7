import { createReadStream, existsSync, statSync } from 'node:fs';
import type { Contract } from '../../contract/contract.js';
import { codeOf, messageOf, UsageError } from '../../contract/errors.js';
import { CHUNK_BYTES, decompressed, type Bytes } from '../../formats/bytes.js';
import { decoded } from '../../formats/decode.js';
import { sniff, type SniffedFormat } from '../../formats/events/sniff.js';
import { MAX_RECORD_BYTES, type InputRecord, type Records } from '../../formats/input.js';
import { checkHeap } from '../../runners/heap.js';
import { endOfFile, type FileBatch } from './tail.js';

export const STDIN = '-';

export interface ReadOptions {
  /** Helps to find a CSV file's header and decimal mark. */
  contract?: Contract;
  warn?: (message: string) => void;
}

export function nameOf(path: string): string {
  return path === STDIN ? 'stdin' : path;
}

export function isFile(path: string): boolean {
  return path !== STDIN && existsSync(path) && statSync(path).isFile();
}

/** A regular file's size. Undefined for a pipe, which can be read only once. */
export function sizeOf(path: string): number | undefined {
  if (path === STDIN) return undefined;
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return stats.isFile() ? stats.size : undefined;
  } catch (error) {
    throw cannotRead(path, error);
  }
  throw new UsageError(`${path} is a folder. Name its files, as in ${path}/*.jsonl.`);
}

export function cannotRead(path: string, error: unknown): UsageError {
  const reasons: Record<string, string> = {
    ENOENT: 'there is no such file',
    EACCES: 'permission is denied',
    EISDIR: 'it is a folder',
  };
  return new UsageError(
    `Cannot read ${path}: ${reasons[String(codeOf(error))] ?? messageOf(error)}.`,
  );
}

export async function* bytesOf(path: string): Bytes {
  try {
    yield* path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** The records of one file, in any format, in bounded memory. */
export async function* batchesOf(
  bytes: Bytes,
  source: string,
  { contract, warn = () => {} }: ReadOptions,
): AsyncGenerator<FileBatch> {
  let head = '';
  let format: SniffedFormat | undefined;
  let isDamaged = false;
  let endsInMidLine = false;
  const batch = (records: Records): FileBatch => {
    const checked = isDamaged ? Array.from(records, rejectDamaged) : records;
    return { source, layout: format!.layout, records: checked };
  };
  for await (const text of decoded(decompressed(bytes, source), source, warn)) {
    isDamaged ||= !text.isWellFormed();
    checkHeap();
    if (text !== '') endsInMidLine = !text.endsWith('\n');
    if (format) {
      yield batch(format.splitter.push(text));
      continue;
    }
    head += text;
    format = sniff(head, head.length > 2 * MAX_RECORD_BYTES, source, contract);
    if (format) yield batch(format.splitter.push(head));
  }
  if (!format) {
    format = sniff(head, true, source, contract)!;
    yield batch(format.splitter.push(head));
  }
  const held = batch(format.splitter.end());
  yield* contract ? endOfFile(held, endsInMidLine, contract) : [held];
}

function rejectDamaged(record: InputRecord): InputRecord {
  if (record.text.isWellFormed()) return record;
  const rejection = { reason: 'unreadable', message: 'The record is not valid UTF-8.' } as const;
  return { ...record, text: record.text.toWellFormed(), rejection };
}
