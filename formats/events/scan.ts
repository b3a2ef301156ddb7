import type { Scan } from '../input.js';
import { canonicalNumber } from '../json/fields.js';
import type { FieldValue } from './event.js';

/** The fast way to read records of one layout. `fieldReader` is the general way, and its oracle. */
export interface FieldFinder {
  /**
   * Writes the spans of the record from `start` to `end`, from `scan.spans[row]` on. `units`
   * holds the scan's text. False if it declines the record.
   */
  find(scan: Scan, units: Uint16Array, start: number, end: number, row: number): boolean;
}

/** A field of a record that was found. `span` is where its start stands in `scan.spans`. */
export function valueOf({ text, spans }: Scan, span: number): FieldValue {
  const start = spans[span]!;
  const end = spans[span + 1]!;
  if (start > 0) return text.slice(start, end);
  return start === 0 ? undefined : decoded(text.slice(-start, end));
}

function decoded(token: string): string {
  return token[0] === '"' ? (JSON.parse(token) as string).toWellFormed() : canonicalNumber(token);
}
