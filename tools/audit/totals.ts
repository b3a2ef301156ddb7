import type { Measure } from '../../model/measures/measures.js';
import type { Row } from '../../store/relation.js';
import { auditedColumns, FOLDS, UNIT } from './measures.js';

const REMEMBERED_VALUES = 20_000;

/** A row's numbers by column, in billionths. `events_counted` is one of them. */
export type Figures = Map<string, bigint | null>;

type Values = (readonly [field: string, value: bigint])[];

function billionths(text: string): bigint {
  const [whole = '', fraction = ''] = text.split('.');
  return BigInt(whole + fraction.padEnd(9, '0').slice(0, 9));
}

export function decimalText(value: bigint | null | undefined): string {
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
  private fields: { name: string; count: number; folded: bigint[] }[] = [];

  /** Takes one event's `measure_values`. */
  add(measureValues: string | null): void {
    this.events++;
    if (measureValues === null) return;
    for (const [name, value] of valuesOf(measureValues)) {
      let field = this.fields.find((known) => known.name === name);
      if (!field) this.fields.push((field = { name, count: 0, folded: [] }));
      field.count++;
      const { folded } = field;
      for (let at = 0; at < FOLDS.length; at++) folded[at] = FOLDS[at]!(folded[at], value);
    }
  }

  copy(): Totals {
    const copy = new Totals();
    copy.events = this.events;
    copy.fields = this.fields.map((field) => ({ ...field, folded: [...field.folded] }));
    return copy;
  }

  figures(measures: readonly Measure[]): Figures {
    const figures: Figures = new Map();
    for (const { name, field, rule } of auditedColumns(measures)) {
      const own = this.fields.find((known) => known.name === field);
      const folded = rule.fold && own?.folded[FOLDS.indexOf(rule.fold)];
      const count = { values: own?.count ?? 0, events: this.events };
      figures.set(name, rule.of ? rule.of(folded, count) : (folded ?? null));
    }
    return figures;
  }
}

/** A row's own numbers, or, given those before it, the totals that its deltas lead to. */
export function figuresOf(row: Row, measures: readonly Measure[], before?: Figures): Figures {
  const figures: Figures = new Map();
  for (const { name } of auditedColumns(measures)) {
    const value = row[name] == null ? null : billionths(String(row[name]));
    figures.set(name, before ? (before.get(name) ?? 0n) + (value ?? 0n) : value);
  }
  return figures;
}

export function eventCountOf(figures: Figures | undefined): number {
  return Number((figures?.get('events_counted') ?? 0n) / UNIT);
}

/** The totals of several runs of one window. What cannot be merged is left to its parts. */
export function mergedFigures(
  rows: ({ figures: Figures } | undefined)[],
  measures: Measure[],
): Figures {
  const parts = rows.flatMap((row) => row?.figures ?? []);
  if (parts.length === 1) return parts[0]!;
  const merged: Figures = new Map();
  for (const { name, rule } of auditedColumns(measures)) {
    if (!rule.merge || !parts.some((part) => part.has(name))) continue;
    const values = parts.flatMap((part) => part.get(name) ?? []);
    merged.set(name, values.length > 0 ? values.reduce(rule.merge) : null);
  }
  return merged;
}

/** The first column of `expected` that differs. Added deltas cannot tell null from zero. */
export function difference(found: Figures, expected: Figures, nullIsZero: boolean) {
  const empty = nullIsZero ? 0n : null;
  for (const [column, value] of expected) {
    if ((found.get(column) ?? empty) === (value ?? empty)) continue;
    return `${column} is ${decimalText(found.get(column))}, and should be ${decimalText(value)}`;
  }
  return undefined;
}
