export const MAX_RECORD_BYTES = 1024 * 1024;
export const MAX_NESTING = 64;
export const MAX_KEY_BYTES = 1024;

export type RejectReason =
  | 'unreadable'
  | 'incomplete'
  | 'too_large'
  | 'too_deep'
  | 'missing_time'
  | 'invalid_time'
  | 'invalid_arrival'
  | 'future_time'
  | 'future_arrival'
  | 'missing_field'
  | 'invalid_measure'
  | 'key_too_long';

/** Why an input cannot be used. The message says what to change. */
export interface Rejection {
  reason: RejectReason;
  message: string;
}

export const TOO_LARGE: Rejection = {
  reason: 'too_large',
  message: 'The record is over the limit of 1 MiB.',
};

export interface CsvLayout {
  format: 'csv';
  delimiter: string;
  columns: string[];
  /** The decimal mark that the file's first rows show, if they show one. */
  decimal?: 'point' | 'comma';
}

/** How the records of a batch are written. */
export type Layout = { format: 'json' } | CsvLayout;

export const JSON_LAYOUT: Layout = { format: 'json' };

export function isSameLayout(a: Layout, b: Layout): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

/** One line, row or message, not yet parsed. */
export interface InputRecord {
  /** A line number, or a message id. Unique within its source. */
  position: number | string;
  text: string;
  /** The publish time, or the wall clock for a pipe. */
  arrivalMs?: number;
  /** Fields to use where the body lacks them. */
  attributes?: Record<string, string>;
  /** Set when the source already knows that the record cannot be used. */
  rejection?: Rejection;
}

/** Where the fields of a batch's records stand, and their times: numbers, which are cheap to send. */
export interface Scan {
  /** The records' texts, with a NUL before and after each. */
  text: string;
  /** For each record: 1, or 0 if it is left to the general reader. */
  isFound: Uint8Array;
  /**
   * For each record and each of `fieldsOf(contract)`, a start and an end in `text`. The start is 0
   * if the field is missing, and negated if the span is a JSON token that must still be decoded.
   */
  spans: Int32Array;
  /** For each record, its time and its arrival. NaN for one that was not read. */
  timesMs: Float64Array;
}

/** What every source hands to the pipeline. */
export interface InputBatch {
  source: string;
  layout: Layout;
  records: InputRecord[];
  /** Set when the other consumers have had these records before. */
  onlyFor?: string;
  /** The parser's first step, where the source has done it for these very records and contract. */
  scan?: Scan;
}

/** UTF-8 takes at most three bytes for a UTF-16 unit, so short text need not be measured. */
export function exceedsBytes(text: string, limit: number): boolean {
  return text.length * 3 > limit && Buffer.byteLength(text) > limit;
}

/** The fast way to read records of one layout. `fieldReader` is the general way, and its oracle. */
export interface FieldFinder {
  /**
   * Writes the spans of the record from `start` to `end`, from `scan.spans[row]` on. `units`
   * holds the scan's text. False if it declines the record.
   */
  find(scan: Scan, units: Uint16Array, start: number, end: number, row: number): boolean;
}

/** A field's value as text. Undefined when it is missing or null. */
export type FieldValue = string | undefined;
