import type { InputRecord, Layout } from '../../formats/input.js';
import { checksumIn, digestOf, START, type Checksum, type HashedBatch } from './checksums.js';
import type { SortedPart } from './sorted-parts.js';

/** What has been read of one file. It is known by its records, so a copy is no new input. */
export interface KnownFile extends FileContent {
  /** Its names in the ledger, which no other file of the run has. The last is the current one. */
  sources: string[];
  /** The highest position that has been handed on under the current name. */
  lastPosition: number;
  /** Where it was last read, and its size there. Absent for a pipe, and once it is abandoned. */
  place?: { path: string; bytes: number };
  /** How many of the last records that were read have no time, such as a row of totals. */
  footer?: number;
  /** It is known to go on beyond what was read. */
  hasUnread: boolean;
  /** An unfinished record that follows what was read. */
  tail?: Tail;
  /** Records that were read before a consumer began, as `[from, to)`. */
  missed: { consumer: string; from: number; to: number }[];
  /** Set until a file that format 1 knew by its bytes has been met again. */
  format1?: { bytes: number; crc: number; records: number; tailLength?: number };
}

/** Enough to tell whether a file is a copy of it, an older copy, or has grown or changed. */
export interface FileContent {
  /** The digest of its first record. */
  head?: string;
  /** In order, under the name that checkpoints give them. The last is how far it has been read. */
  marks: Checksum[];
  /** The length of the last record that was read, if no line ending had closed it. */
  unendedLength?: number;
  /** Those of its records that were read to be sorted. */
  sorted?: SortedPart[];
}

/** A record as far as it had been written. */
export interface Beginning {
  length: number;
  digest: string;
}

export interface Tail extends Beginning {
  position: number;
  layout: Layout;
  /** Its start, to be stored if it is never finished. Empty where a contract redacts. */
  text: string;
  /** False once it has been rejected. */
  isWaiting: boolean;
}

const DENSE_CHECKSUMS = 32;
/** Checksums where earlier runs stopped, which is where older copies tend to end. */
const STOPS_KEPT = 32;

export function progressOf({ marks, format1 }: KnownFile): number {
  return format1?.records ?? (marks.at(-1) ?? START).records;
}

export function beginningOf(record: InputRecord): Beginning {
  // It may have been cut inside a character.
  const text = record.text.replace(/\ufffd$/, '');
  return { length: text.length, digest: digestOf({ text }) };
}

export function isFinishedBy({ length, digest }: Beginning, { text }: InputRecord): boolean {
  return digestOf({ text: text.slice(0, length) }) === digest;
}

/** Every file has checksums at the same counts: each of its first records, and then at each doubling. */
function nextMilestone(records: number): number {
  return records < DENSE_CHECKSUMS ? records + 1 : 2 ** (Math.floor(Math.log2(records)) + 1);
}

const isMilestone = ({ records }: Checksum) => nextMilestone(records - 1) === records;

/** Moves the last checksum to the end of the batch. With `keepsLast`, it also stays where it was. */
export function advance(file: FileContent, batch: HashedBatch, keepsLast: boolean): void {
  const { marks } = file;
  const last = marks.at(-1);
  if (last && !isMilestone(last) && !keepsLast && !batch.ending) marks.pop();
  for (
    let at = nextMilestone(batch.start.records);
    at < batch.end.records;
    at = nextMilestone(at)
  ) {
    marks.push(checksumIn(batch, at));
  }
  remember(file, batch.end);
  file.unendedLength = batch.ending && batch.records.at(-1)!.text.length;
}

export function remember(file: FileContent, checksum: Checksum): void {
  const marks = [...file.marks.filter(({ records }) => records !== checksum.records), checksum];
  marks.sort((a, b) => a.records - b.records);
  const surplus = marks.filter((one) => !isMilestone(one)).slice(0, -STOPS_KEPT);
  file.marks = marks.filter((one) => one === checksum || !surplus.includes(one));
}
