import type { Measure } from '../../model/measures/measures.js';
import type { Row } from '../../store/relation.js';
import { auditedColumns, UNIT, type Gatherer, type Tally } from './measures.js';

const REMEMBERED_VALUES = 20_000;

/** A row's numbers by column, in billionths. `events_counted` is one of them. */
export type Figures = Map<string, bigint | null>;

type Values = (readonly [field: string, value: bigint])[];

export function billionths(text: string): bigint {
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

/** An event as the ledger has it. */
export type BatchEvent = {
  id: string | null;
  event_time: number | null;
  measure_values: string | null;
};

/** What a batch job would compute from some events. */
export class Totals {
  events = 0;
  private fields: { name: string; tally: Tally; gatherers: Gatherer[] }[] = [];

  /** It can give the figures of these measures, or of some of them. */
  constructor(
    private readonly measures: readonly Measure[],
    events: Iterable<BatchEvent> = [],
  ) {
    for (const event of events) this.add(event);
  }

  add({ id, event_time, measure_values }: BatchEvent): void {
    this.events++;
    if (measure_values === null) return;
    for (const [name, value] of valuesOf(measure_values)) {
      const { tally, gatherers } =
        this.fields.find((known) => known.name === name) ?? this.begin(name);
      tally.values++;
      tally.sum += value;
      if (tally.least === null || value < tally.least) tally.least = value;
      if (tally.most === null || value > tally.most) tally.most = value;
      for (const gather of gatherers) gather(tally, { value, timeMs: event_time!, id });
    }
  }

  copy(): Totals {
    const copy = new Totals(this.measures);
    copy.events = this.events;
    copy.fields = this.fields.map((field) => {
      const { distinct, rounded } = field.tally;
      const own = { distinct: distinct && new Set(distinct), rounded: rounded && new Map(rounded) };
      return { ...field, tally: { ...field.tally, ...own } };
    });
    return copy;
  }

  figures(measures: readonly Measure[]): Figures {
    const figures: Figures = new Map();
    for (const { name, field, measure, rule } of auditedColumns(measures)) {
      const tally = this.fields.find((known) => known.name === field)?.tally;
      figures.set(name, rule.of(tally, this.events, measure));
    }
    return figures;
  }

  private begin(name: string) {
    const own = auditedColumns(this.measures).filter(({ field }) => field === name);
    const gatherers = [...new Set(own.flatMap(({ rule }) => rule.gather ?? []))];
    const tally: Tally = {
      values: 0,
      sum: 0n,
      least: null,
      most: null,
      distinct: null,
      rounded: null,
      earliest: null,
      latest: null,
    };
    this.fields.push({ name, tally, gatherers });
    return this.fields.at(-1)!;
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
