import { guessAmount, type AmountGuess } from './amount.js';
import { best, probes, shareOf, type Field } from './fields.js';
import type { Sample } from './sample.js';

const PARTITION_WORDS = /\b(partition|gateway|shard|device|producer|host|sensor|origin|venue)\b/;
const KEY_WORDS = /\b(key|store|shop|symbol|region|country|tenant|carrier|product|device)\b/;
const CURRENCY_WORDS = /\b(currency( code)?|ccy)$/;
const PERSONAL_WORDS = /\b(email|e mail|phone|ip|address|card|ssn)\b/;
const MAX_PARTITIONS = 200;
const LONGEST_KEY = 200;

export interface Roles {
  partition?: Field;
  sequence?: Field;
  key?: Field;
  amount?: AmountGuess;
  /** Set if the amounts are in several, and so must not be added together. */
  currency?: Field;
  personal: Field[];
}

/** Guesses what the fields that are not `taken` are for, from their names and their values. */
export function guessRoles(sample: Sample, taken: Field[]): Roles {
  const { fields, records } = sample;
  const others = fields.filter((field) => !taken.some(({ name }) => name === field.name));
  const personal = others.filter(({ words }) => PERSONAL_WORDS.test(words));
  const usable = others.filter(
    (field) => field.present.length > records * 0.9 && !personal.includes(field),
  );
  const groups = usable.filter(
    ({ distinct, present }) =>
      distinct > 1 &&
      distinct <= Math.max(records / 2, 2) &&
      present.every((text) => text.length <= LONGEST_KEY && !text.startsWith('[')),
  );
  const partition = groups.find(
    ({ words, distinct }) => PARTITION_WORDS.test(words) && distinct <= MAX_PARTITIONS,
  );
  const amount = guessAmount(sample, others);
  const currency =
    amount && others.find(({ words, distinct }) => CURRENCY_WORDS.test(words) && distinct > 1);
  const isNumeric = ({ present }: Field) =>
    shareOf(probes(present), (text) => /^[+-]?\d[\d.,eE+-]*$/.test(text)) > 0.95;
  const keys = groups.filter(
    (field) => field !== currency && (KEY_WORDS.test(field.words) || !isNumeric(field)),
  );
  return {
    partition,
    sequence: partition && usable.find((field) => counts(field, partition)),
    key: best(keys, (field) => Number(KEY_WORDS.test(field.words))),
    amount,
    currency,
    personal,
  };
}

/** Whether it holds consecutive integers within each partition, in any order. */
function counts({ values }: Field, partition: Field): boolean {
  const numbers = values.map((value) => Number(value ?? NaN));
  if (!numbers.every(Number.isInteger)) return false;
  const seen = new Set(numbers.map((number, at) => `${partition.values[at]} ${number}`));
  const hasNext = (number: number, at: number) => seen.has(`${partition.values[at]} ${number + 1}`);
  return seen.size > numbers.length * 0.9 && shareOf(numbers, hasNext) > 0.9;
}
