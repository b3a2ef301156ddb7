import { measureValue } from '../../formats/numbers.js';
import { shareOf, type Field, type Sample } from './sample.js';
import { best, type Times } from './times.js';

const ID_WORDS = /\b(id|uuid|guid)$/;
const PARTITION_WORDS = /\b(partition|gateway|shard|device|producer|host|sensor|origin|venue)\b/;
const KEY_WORDS = /\b(key|store|shop|symbol|region|country|tenant|carrier|product|device)\b/;
const MEASURE_WORDS = /\b(amount|revenue|value|total|quantity|qty|cost|volume|bytes|distance)$/;
const PERSONAL_WORDS = /\b(email|e mail|phone|ip|address|card|ssn)\b/;
const MAX_PARTITIONS = 200;

export interface Roles {
  id?: Field;
  partition?: Field;
  sequence?: Field;
  key?: Field;
  measure?: Field;
  personal: Field[];
}

/** Guesses what the other fields are for, from their names and their values. */
export function guessRoles({ fields, records, batches }: Sample, times: Times): Roles {
  const layout = batches[0]?.layout;
  const mark = layout?.format === 'csv' ? layout.decimal : undefined;
  const isNumeric = ({ name, present }: Field) =>
    shareOf(present, (text) => typeof measureValue(name, text, mark) !== 'object') > 0.95;
  const others = fields.filter(
    (field) => field !== times.time && !times.candidates.includes(field),
  );
  const personal = others.filter(({ words }) => PERSONAL_WORDS.test(words));
  const usable = others.filter(
    (field) => field.present.length > records * 0.9 && !personal.includes(field),
  );
  const id = usable.find((field) => ID_WORDS.test(field.words) && identifies(field, times.time));
  const groups = usable.filter(
    (field) => field !== id && field.distinct > 1 && field.distinct <= Math.max(records / 2, 2),
  );
  const partition = groups.find(
    ({ words, distinct }) => PARTITION_WORDS.test(words) && distinct <= MAX_PARTITIONS,
  );
  const keys = groups.filter((field) => KEY_WORDS.test(field.words) || !isNumeric(field));
  return {
    id,
    partition,
    sequence: partition && usable.find((field) => field !== id && counts(field, partition)),
    key: best(keys, (field) => Number(KEY_WORDS.test(field.words))),
    measure: others.find((field) => MEASURE_WORDS.test(field.words) && isNumeric(field)),
    personal,
  };
}

/** A wrong id would discard events as copies, so those that share one must share their time. */
function identifies({ values, distinct }: Field, time: Field): boolean {
  const timesById = new Map(values.map((id, at) => [id, time.values[at]]));
  const agrees = values.every((id, at) => id === null || timesById.get(id) === time.values[at]);
  return agrees && distinct > values.length / 2;
}

/** Whether it holds consecutive integers within each partition, in any order. */
function counts({ values }: Field, partition: Field): boolean {
  const numbers = values.map((value) => Number(value ?? NaN));
  if (!numbers.every(Number.isInteger)) return false;
  const seen = new Set(numbers.map((number, at) => `${partition.values[at]} ${number}`));
  const hasNext = (number: number, at: number) => seen.has(`${partition.values[at]} ${number + 1}`);
  return seen.size > numbers.length * 0.9 && shareOf(numbers, hasNext) > 0.9;
}
