import { isBlank } from '../../model/text.js';
import { fieldReader } from '../../formats/events/field-reader.js';
import type { InputBatch } from '../../formats/input.js';
import { isObject, parseExactly } from '../../formats/json/fields.js';
import type { Batches } from '../tune/input-feed.js';

const SAMPLE_RECORDS = 50_000;
const SAMPLE_CHARACTERS = 32 * 1024 * 1024;
const RECORDS_FOR_NAMES = 500;
const MAX_FIELDS = 200;

export interface Field {
  name: string;
  /** The name as lower-case words: `receivedAt` and `S.Received.At` both hold `received at`. */
  words: string;
  /** One for each readable record; null where it is empty. */
  values: (string | null)[];
  /** The values that are not empty. */
  present: string[];
  distinct: number;
}

export interface Sample {
  batches: InputBatch[];
  /** The records that could be read. */
  records: number;
  fields: Field[];
}

/** The start of a file, by field. */
export async function readSample(input: Batches): Promise<Sample> {
  const batches: InputBatch[] = [];
  let [count, characters] = [0, 0];
  for await (const batch of input) {
    const records = batch.records.slice(0, SAMPLE_RECORDS - count);
    batches.push({ ...batch, records });
    count += records.length;
    for (const { text } of records) characters += text.length;
    if (count === SAMPLE_RECORDS || characters > SAMPLE_CHARACTERS) break;
  }
  const names = fieldNames(batches).slice(0, MAX_FIELDS);
  const rows = batches.flatMap(({ layout, records }) => {
    const read = fieldReader(layout, names);
    const results = Array.from(records, ({ text, rejection }) => rejection ?? read(text));
    return results.filter((row) => Array.isArray(row));
  });
  const fields = names.map((name, index) => {
    const values = rows.map((row) => (isBlank(row[index]) ? null : row[index]));
    const present = values.filter((value) => value !== null);
    return { name, words: wordsOf(name), values, present, distinct: new Set(present).size };
  });
  return { batches, records: rows.length, fields };
}

export function shareOf<T>(values: readonly T[], test: (value: T, at: number) => boolean): number {
  return values.filter(test).length / Math.max(values.length, 1);
}

function wordsOf(name: string): string {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').replace(/[^\p{L}\d]+/gu, ' ');
  return spaced.trim().toLowerCase();
}

function fieldNames(batches: InputBatch[]): string[] {
  const layout = batches[0]?.layout;
  if (layout?.format === 'csv') return [...new Set(layout.columns)].filter((name) => name !== '');
  const records = batches.flatMap((batch) => [...batch.records]).slice(0, RECORDS_FOR_NAMES);
  const names = records.flatMap(({ text }) => {
    const parsed = parseExactly(text);
    return 'record' in parsed ? leavesOf(parsed.record) : [];
  });
  return [...new Set(names)].filter((name) => name !== '');
}

function leavesOf(record: Record<string, unknown>, prefix = ''): string[] {
  return Object.entries(record).flatMap(([name, value]) =>
    isObject(value) ? leavesOf(value, `${prefix}${name}.`) : [prefix + name],
  );
}
