import type { Dialect } from './dialect.js';
import { typeOf, type Relation, type Row, type RowOf, type Value } from './relation.js';
import type { Query, Store } from './store.js';
import { columnList } from './views.js';

export interface Selection {
  equals?: Record<string, Value | undefined>;
  /** `[fromMs, toMs)` on a TIMESTAMP column. */
  range?: { column: string; fromMs?: number; toMs?: number };
  /** A leading `-` sorts downward, and a leading `#` sorts digits as a number. */
  orderBy?: readonly string[];
  limit?: number;
}

export function selectQuery(sql: Dialect, from: Relation, selection: Selection = {}): Query {
  const { equals = {}, range, orderBy = [], limit } = selection;
  const params: Query['params'] = {};
  const conditions: string[] = [];
  const narrowing: string[] = [];
  const compare = (column: string, operator: string, value: Value | undefined) => {
    if (value === undefined) return;
    const name = `p${conditions.length}`;
    params[name] = { type: typeOf(from.columns[column]!), value };
    conditions.push(`${sql.name(column)} ${operator} @${name}`);
    if (column === 'window_start' || column === 'key') narrowing.push(conditions.at(-1)!);
  };
  for (const [column, value] of Object.entries(equals)) compare(column, '=', value);
  if (range) {
    compare(range.column, '>=', range.fromMs);
    compare(range.column, '<', range.toMs);
  }
  const order = orderBy.map((by) => orderTerm(sql, by));
  const source =
    from.narrowed && narrowing.length > 0
      ? `(${from.narrowed(sql, narrowing.join(' AND '))}) AS _narrowed`
      : sql.relation(from.name);
  const clauses = [
    `SELECT ${columnList(sql, Object.keys(from.columns))} FROM ${source}`,
    conditions.length > 0 && `WHERE ${conditions.join(' AND ')}`,
    order.length > 0 && `ORDER BY ${order.join(', ')}`,
    limit !== undefined && `LIMIT ${Math.trunc(limit)}`,
  ];
  return { sql: clauses.filter(Boolean).join(' '), params, columns: from.columns };
}

function orderTerm(sql: Dialect, by: string): string {
  const marked = sql.name(by.slice(1));
  if (by[0] === '-') return `${marked} DESC`;
  return by[0] === '#' ? `LENGTH(${marked}), ${marked}` : sql.name(by);
}

type Result<From extends Relation> = string extends keyof From['columns'] ? Row : RowOf<From>;

export function selectPages<From extends Relation>(
  store: Store,
  from: From,
  selection?: Selection,
) {
  return store.query<Result<From>>(selectQuery(store.dialect, from, selection));
}

export async function collect<T>(pages: AsyncIterable<T[]> | Iterable<T[]>): Promise<T[]> {
  const rows: T[] = [];
  for await (const page of pages) for (const row of page) rows.push(row);
  return rows;
}

export function selectAll<From extends Relation>(store: Store, from: From, selection?: Selection) {
  return collect(selectPages(store, from, selection));
}

export async function forEachRow<Row>(pages: AsyncIterable<Row[]>, visit: (row: Row) => void) {
  for await (const page of pages) for (const row of page) visit(row);
}

export const timeParam = (value: number) => ({ type: 'TIMESTAMP', value }) as const;
export const textParam = (value: string) => ({ type: 'STRING', value }) as const;
