import type { FieldValue, Layout, Rejection } from '../input.js';

/** What may be stored of an input. */
export interface Payload {
  text: string | null;
  layout: Layout;
}

/** A parsed input. One that cannot be used goes on too, so that every consumer accounts for it. */
export interface ParsedEvent {
  source: string;
  position: number | string;
  /** Null unless the time was accepted. */
  timeMs: number | null;
  /** Null in a file with no arrival field. */
  arrivalMs: number | null;
  id: string | null;
  partition: string;
  /** The values of `fieldsOf(contract)`. One that is only a time may be left out. */
  fields: readonly (FieldValue | null)[];
  rejection: Rejection | null;
  /** The input as read. `payloadOf` makes it fit to store. */
  text: string;
  layout: Layout;
  attributes: Record<string, string> | undefined;
  /** See `InputBatch`. */
  onlyFor: string | undefined;
}

/** Empty as SQL, R and spreadsheets write it. */
export function isBlank(value: FieldValue | null): value is undefined | null | '' {
  return !value || (value.length <= 4 && (value === 'NA' || value === 'null' || value === 'NULL'));
}
