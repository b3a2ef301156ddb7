// The number that is most worth adding up.
import { decimalMarkOf, measureValue, type DecimalMark } from '../../formats/numbers.js';
import { operand } from '../../formats/events/operand.js';
import { isObject, parseExactly } from '../../formats/json/fields.js';
import { quoted } from '../../model/text.js';
import { best, fieldOf, fieldsIn, freeName, probes, shareOf, type Field } from './fields.js';
import type { Sample } from './sample.js';

const UNIT = '( (value|cents|minor|micros|(in )?(usd|eur|gbp)))?$';
const MONEY_WORDS = new RegExp(
  String.raw`\b(amount|revenue|total|total price|sales|fare|cost)${UNIT}`,
);
const PRICE_WORDS = new RegExp(String.raw`\bprice${UNIT}`);
const QUANTITY_WORDS = /\b(quantity|qty|units)$/;
const OTHER_WORDS = /\b(value|volume|bytes|distance)$/;
/** Only a part of what was paid, or a figure that each event repeats. */
const PART_WORDS = /\b(tax|vat|discount|tip|tolls|fee|shipping|refund|unit|ltv|lifetime|balance)\b/;

export interface AmountGuess {
  field: Field;
  /** Set if the file's first rows might not show it. */
  decimal?: DecimalMark;
  /** Why it is only suggested. */
  doubt?: string;
}

export function guessAmount(sample: Sample, fields: Field[]): AmountGuess | undefined {
  const { layout } = sample;
  const markOf = (...parts: Field[]) =>
    layout?.format === 'csv' && !parts[0]!.isInBody
      ? decimalMarkOf(
          parts.flatMap(({ present }) => present),
          layout.delimiter,
        )
      : {};
  const isNumeric = (field: Field) => {
    const { mark, doubtful } = markOf(field);
    const read = (text: string) => measureValue(field.name, text, doubtful ? 'point' : mark);
    return shareOf(probes(field.present), (text) => typeof read(text) !== 'object') > 0.95;
  };
  const computed = (expression: string, from: Field): Field => ({
    ...fieldOf(freeName('amount', sample.fields), []),
    expression,
    isInBody: from.isInBody,
  });
  const written = (field: Field, parts: Field[]): AmountGuess => {
    const { mark, doubtful } = markOf(...parts);
    const hasComma = parts.some(({ present }) => present.some((text) => text.includes(',')));
    const doubt =
      doubtful && `${quoted(doubtful)} could be a decimal or thousands: set events.decimal`;
    return {
      field,
      decimal:
        hasComma || (layout?.format === 'csv' && layout.delimiter === ';') ? mark : undefined,
      doubt,
    };
  };

  const money = moneyIn(fields, isNumeric);
  if (money.length === 1) return written(money[0]!, money);
  if (money.length === 2) return written(computed(productOf(money), money[0]!), money);
  for (const list of fields.filter((one) => layout?.format === 'json' || one.isInBody)) {
    const items = fieldsIn(probes(list.present.filter(isList)).flatMap(itemsOf));
    const paths = items.filter(({ name }) => operand(name) === name);
    const parts = moneyIn(paths, isNumeric);
    const each = parts.length > 0 ? parts : named(paths, PRICE_WORDS, isNumeric);
    if (each.length === 0 || PART_WORDS.test(list.words)) continue;
    return { field: computed(`sum(${operand(list.name)}.map(x, ${productOf(each, 'x.')}))`, list) };
  }
  const [other] = [QUANTITY_WORDS, OTHER_WORDS, PRICE_WORDS].flatMap((words) =>
    named(fields, words, isNumeric),
  );
  if (other) return written(other, [other]);
  const [unread] = named(fields, MONEY_WORDS, (field) => !isNumeric(field));
  const text = unread?.present.find((one) => typeof measureValue('', one, undefined) === 'object');
  return text === undefined
    ? undefined
    : { field: unread!, doubt: `${quoted(text)} is not a number, and its event would be rejected` };
}

/** A total, or else a price and a quantity, or nothing. */
function moneyIn(fields: Field[], isNumeric: (field: Field) => boolean): Field[] {
  const [total] = named(fields, MONEY_WORDS, isNumeric);
  if (total && !PART_WORDS.test(total.words)) return [total];
  const factors = [PRICE_WORDS, QUANTITY_WORDS].flatMap((words) => named(fields, words, isNumeric));
  return factors.length === 2 ? factors : [];
}

/** The numeric field that the words fit best, as a list of one or none. */
function named(fields: Field[], words: RegExp, isNumeric: (field: Field) => boolean): Field[] {
  const fitting = fields.filter((field) => words.test(field.words) && isNumeric(field));
  const found = best(
    fitting,
    (field) => Number(/\btotal\b/.test(field.words)) - 2 * Number(PART_WORDS.test(field.words)),
  );
  return found ? [found] : [];
}

function productOf(factors: Field[], prefix = ''): string {
  return factors.map(({ name }) => prefix + operand(name)).join(' * ');
}

const isList = (text: string) => text.startsWith('[{');

function itemsOf(text: string): Record<string, unknown>[] {
  const parsed = parseExactly(`{"items":${text}}`);
  const items = 'record' in parsed && parsed.record.items;
  return Array.isArray(items) ? items.filter(isObject) : [];
}
