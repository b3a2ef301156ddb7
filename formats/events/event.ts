import type { Layout, Rejection } from '../input.js';

/** A field's value as text. Undefined when it is missing or null. */
export type FieldValue = string | undefined;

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

/** The values of several fields as one text. All values are text, as they are in a CSV file. */
export function joinedText(fields: ParsedEvent['fields'], indexes: readonly number[]): string {
  if (indexes.length === 1) return fields[indexes[0]!] ?? '';
  return indexes.length === 0 ? '' : JSON.stringify(indexes.map((index) => fields[index] ?? ''));
}

/** Empty as SQL, R and spreadsheets write it. */
export function isBlank(value: FieldValue | null): value is undefined | null | '' {
  return value == null || value === '' || value === 'NA' || value === 'null' || value === 'NULL';
}
