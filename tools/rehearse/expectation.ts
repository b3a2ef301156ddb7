import { isDeepStrictEqual } from 'node:util';
import { formatDecimal, parseDecimal } from '../../model/decimal.js';
import { formatTime } from '../../model/time/time-text.js';
import { typeOf, type Columns, type Row } from '../../store/relation.js';
import type { Store } from '../../store/store.js';
import type { Showable } from '../show/reports.js';
import { show } from '../show/show.js';

type Expected = Record<string, unknown>;
type TimeReader = (text: string) => number;

/** How a store differs from the expected rows of each report, which may come in any order. */
export async function compareWith(
  store: Store,
  expectation: Partial<Record<Showable, Expected[]>>,
  parseTime: TimeReader,
): Promise<string[]> {
  const differences: string[] = [];
  for (const [what, expected] of Object.entries(expectation)) {
    const actual: { row: Row; columns: Columns }[] = [];
    for (const { columns, pages } of await show(store, what as Showable)) {
      for await (const page of pages) actual.push(...page.map((row) => ({ row, columns })));
    }
    // The most exact rows choose first, so that a looser one cannot take their match.
    const bySize = expected.toSorted((a, b) => Object.keys(b).length - Object.keys(a).length);
    for (const wanted of bySize) {
      const at = actual.findIndex(({ row, columns }) => matches(row, columns, wanted, parseTime));
      if (at >= 0) actual.splice(at, 1);
      else differences.push(`${what}: missing ${JSON.stringify(wanted)}`);
    }
    const named = new Set(expected.flatMap((row) => Object.keys(row)));
    for (const { row, columns } of actual) {
      const shown = Object.keys(row).filter((name) => named.size === 0 || named.has(name));
      differences.push(`${what}: unexpected ${rowText(row, columns, shown)}`);
    }
  }
  return differences;
}

function matches(row: Row, columns: Columns, wanted: Expected, parseTime: TimeReader): boolean {
  return Object.entries(wanted).every(([name, value]) => {
    const spec = columns[name];
    if (spec === undefined) return false;
    if (typeof value !== 'string' && typeof value !== 'number') {
      return isDeepStrictEqual(row[name], value);
    }
    const type = typeOf(spec);
    if (type === 'TIMESTAMP') return row[name] === parseTime(String(value));
    const decimal = type === 'NUMERIC' ? parseDecimal(String(value)) : undefined;
    return String(row[name]) === (decimal === undefined ? String(value) : formatDecimal(decimal));
  });
}

/** A row's named members as JSON, with its times spelled out. */
export function rowText(row: Row, columns: Columns, names: readonly string[]): string {
  const isTime = (name: string) => columns[name]?.startsWith('TIMESTAMP') && row[name] !== null;
  const cells = names.map((name) => [
    name,
    isTime(name) ? formatTime(Number(row[name])) : row[name],
  ]);
  return JSON.stringify(Object.fromEntries(cells));
}
