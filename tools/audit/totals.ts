// The audit does its own arithmetic, so that it can disagree with the pipeline.
import type { Measure } from '../../contract/contract.js';
import type { Row } from '../../store/relation.js';

const UNIT = 1_000_000_000n;
const REMEMBERED_VALUES = 20_000;

/** A row's numbers by column, in billionths. `events_counted` is one of them. */
export type Figures = Map<string, bigint | null>;

type Values = (readonly [field: string, value: bigint])[];

function billionths(text: string): bigint {
  const [whole = '', fraction = ''] = text.split('.');
  return BigInt(whole + fraction.padEnd(9, '0').slice(0, 9));
}

export function spell(value: bigint | null | undefined): string {
  if (value == null) return 'null';
  const digits = (value < 0n ? -value : value).toString().padStart(10, '0');
  const text = `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0*$/, '');
  return value < 0n ? `-${text}` : text;
}

/** Prices repeat, and reading one costs more than adding it. */
const remembered = new Map<string, Values>();

function valuesOf(text: string): Values {
  let values = remembered.get(text);
  if (values) return values;
  values = [];
  const fields = JSON.parse(text) as Record<string, string | null>;
  for (const field in fields) {
    if (fields[field] != null) values.push([field, billionths(fields[field])]);
  }
  if (remembered.size < REMEMBERED_VALUES) remembered.set(text, values);
  return values;
}

/** What a batch job would compute from some events. */
export class Totals {
  events = 0;
  private fields: { name: string; count: number; sum: bigint; min: bigint; max: bigint }[] = [];

  /** Takes one event's `measure_values`. */
  add(measureValues: string | null): void {
    this.events++;
    if (measureValues === null) return;
    for (const [name, value] of valuesOf(measureValues)) {
      const field = this.fields.find((known) => known.name === name);
      if (!field) {
        this.fields.push({ name, count: 1, sum: value, min: value, max: value });
        continue;
      }
      field.count++;
      field.sum += value;
      if (value < field.min) field.min = value;
      if (value > field.max) field.max = value;
    }
  }

  copy(): Totals {
    const copy = new Totals();
    copy.events = this.events;
    copy.fields = this.fields.map((field) => ({ ...field }));
    return copy;
  }

  figures(measures: readonly Measure[]): Figures {
    const events = BigInt(this.events) * UNIT;
    const figures: Figures = new Map([['events_counted', events]]);
    for (const { name, kind, field: fieldName } of measures) {
      const field = this.fields.find((known) => known.name === fieldName);
      if (kind === 'count') figures.set(name, events);
      else if (kind !== 'mean') figures.set(name, field?.[kind] ?? null);
      else {
        figures.set(name, field ? roundedQuotient(field.sum, BigInt(field.count)) : null);
        figures.set(`${name}_sum`, field?.sum ?? null);
        figures.set(`${name}_count`, BigInt(field?.count ?? 0) * UNIT);
      }
    }
    return figures;
  }
}

function roundedQuotient(sum: bigint, count: bigint): bigint {
  const tenths = (sum * 10n) / count;
  return (tenths + (sum < 0n ? -5n : 5n)) / 10n;
}

/** A row's own numbers, or, given those before it, the totals that its deltas lead to. */
export function figuresOf(row: Row, measures: readonly Measure[], before?: Figures): Figures {
  const figures: Figures = new Map();
  const read = (column: string) => {
    const value = row[column] == null ? null : billionths(String(row[column]));
    figures.set(column, before ? (before.get(column) ?? 0n) + (value ?? 0n) : value);
  };
  read('events_counted');
  for (const { name, kind } of measures) {
    read(name);
    if (kind === 'mean') [`${name}_sum`, `${name}_count`].forEach(read);
  }
  return figures;
}

export function eventsIn(figures: Figures | undefined): number {
  return Number((figures?.get('events_counted') ?? 0n) / UNIT);
}

/** The totals of several runs of one window. A mean is left to its two parts. */
export function mergedFigures(parts: readonly Figures[], measures: readonly Measure[]): Figures {
  if (parts.length === 1) return parts[0]!;
  const merged: Figures = new Map();
  for (const [column, value] of parts.flatMap((part) => [...part])) {
    const kind = measures.find(({ name }) => name === column)?.kind;
    const known = merged.get(column) ?? null;
    if (kind === 'mean') continue;
    if (known === null || value === null) merged.set(column, known ?? value);
    else if (kind === 'min') merged.set(column, value < known ? value : known);
    else if (kind === 'max') merged.set(column, value > known ? value : known);
    else merged.set(column, known + value);
  }
  return merged;
}

/** The first column of `expected` that differs. Added deltas cannot tell null from zero. */
export function difference(found: Figures, expected: Figures, nullIsZero: boolean) {
  const empty = nullIsZero ? 0n : null;
  for (const [column, value] of expected) {
    if ((found.get(column) ?? empty) === (value ?? empty)) continue;
    return `${column} is ${spell(found.get(column))}, and should be ${spell(value)}`;
  }
  return undefined;
}
