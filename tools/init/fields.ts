// A sample's records, turned into a column for each field.
import { fieldReader } from '../../formats/events/field-reader.js';
import type { InputBatch } from '../../formats/input.js';
import { fieldText, isObject, parseExactly } from '../../formats/json/fields.js';
import { isBlank } from '../../model/text.js';

const MAX_FIELDS = 200;
const PROBES = 300;

export type SampleRecord = Record<string, unknown>;

export interface Field {
  name: string;
  /** The name as lower-case words: `receivedAt` and `S.Received.At` both hold `received at`. */
  words: string;
  /** One for each readable record; null where it is empty. */
  values: (string | null)[];
  /** The values that are not empty. */
  present: string[];
  distinct: number;
  isInBody?: boolean;
  /** Set if the contract must compute it. */
  expression?: string;
}

export function recordsIn({ layout, records }: InputBatch): SampleRecord[] {
  const texts = [...records].filter(({ rejection }) => !rejection).map(({ text }) => text);
  if (layout.format === 'json') {
    return texts
      .map((text) => parseExactly(text))
      .flatMap((parsed) => ('record' in parsed ? [parsed.record] : []));
  }
  // A contract cannot name a column whose name another has too.
  const { columns } = layout;
  const names = columns.filter((name) => columns.indexOf(name) === columns.lastIndexOf(name));
  return texts
    .map(fieldReader(layout, names))
    .filter((row) => Array.isArray(row))
    .map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

/** The commonest fields, in the order in which they first appear. */
export function fieldsIn(records: readonly SampleRecord[]): Field[] {
  const counts = new Map<string, number>();
  const count = (record: SampleRecord, prefix: string) => {
    for (const [key, value] of Object.entries(record)) {
      if (isObject(value)) count(value, `${prefix}${key}.`);
      else counts.set(prefix + key, (counts.get(prefix + key) ?? 0) + 1);
    }
  };
  for (const record of records) count(record, '');
  counts.delete('');
  const names = [...counts.keys()];
  const kept = new Set(
    names.toSorted((a, b) => counts.get(b)! - counts.get(a)!).slice(0, MAX_FIELDS),
  );
  const valueIn = (record: SampleRecord, name: string) => {
    const text = fieldText(record, name);
    return isBlank(text) ? null : text;
  };
  return names
    .filter((name) => kept.has(name))
    .map((name) =>
      fieldOf(
        name,
        records.map((record) => valueIn(record, name)),
      ),
    );
}

export function fieldOf(name: string, values: (string | null)[]): Field {
  const present = values.filter((value) => value !== null);
  return { name, words: wordsOf(name), values, present, distinct: new Set(present).size };
}

export function wordsOf(name: string): string {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').replace(/[^\p{L}\d]+/gu, ' ');
  return spaced.trim().toLowerCase();
}

/** A name for a computed field, which must not hide one of the sample's. */
export function freeName(wanted: string, fields: readonly Field[]): string {
  const isTaken = fields.some(({ name }) => name.toLowerCase().split('.')[0] === wanted);
  return isTaken ? freeName(`event_${wanted}`, fields) : wanted;
}

/** Evenly spaced values, for a test that is too slow for all of them. */
export function probes<T>(values: readonly T[], count = PROBES): T[] {
  const step = Math.ceil(values.length / count);
  return values.filter((_, at) => at % step === 0);
}

export function shareOf<T>(values: readonly T[], test: (value: T, at: number) => boolean): number {
  return values.filter(test).length / Math.max(values.length, 1);
}

/** The first of those with the highest score. */
export function best<T>(choices: readonly T[], score: (choice: T) => number): T | undefined {
  const scores = choices.map(score);
  return choices[scores.indexOf(Math.max(...scores))];
}
