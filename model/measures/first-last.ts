import { formatDecimal, NUMERIC_LIMIT, type Decimal } from '../decimal.js';
import type { EventPlace, MeasureKind } from './kind.js';

export interface Chosen extends EventPlace {
  value: Decimal;
}

const UTF8 = new TextEncoder();
const hexOf = ({ id }: EventPlace) =>
  Array.from(UTF8.encode(id ?? ''), (byte) => byte.toString(16).padStart(2, '0')).join('');
const order = <Value>(a: Value, b: Value) => Number(a > b) - Number(a < b);

/** By event time, then by id, then by value. */
function compare(a: Chosen, b: Chosen): number {
  return a.timeMs - b.timeMs || order(hexOf(a), hexOf(b)) || order(a.value, b.value);
}

/** A text that sorts as `compare` does, and ends in the value, so that SQL can merge rows exactly. */
function orderText(chosen: Chosen): string {
  const { timeMs, value } = chosen;
  const rank = String(BigInt(value) + NUMERIC_LIMIT).padStart(String(NUMERIC_LIMIT).length, '0');
  return `${new Date(timeMs).toISOString()} ${hexOf(chosen)} ${rank}=${formatDecimal(value)}`;
}

function kindOf<End extends 'first' | 'last'>(end: End) {
  type Members = Record<End, Chosen | null>;
  const keep = (into: Members, other: Chosen | null) => {
    const held = into[end];
    if (other && (!held || compare(other, held) > 0 === (end === 'last'))) into[end] = other;
  };
  return {
    input: 'number',
    columns: { '': 'NUMERIC', _order: 'STRING' },
    isAdditive: false,
    merges: true,
    aggregation: {
      needsPlace: true,
      create: () => ({ [end]: null }) as Members,
      add: (into, value, { timeMs, id }) => keep(into, { timeMs, id, value }),
      merge: (into, from) => keep(into, from[end]),
    },
    write: ({ [end]: chosen }) => (chosen ? [chosen.value, orderText(chosen)] : [null, null]),
    sql(dialect, rows) {
      const winner = `${end === 'first' ? 'MIN' : 'MAX'}(${rows.column('_order')})`;
      return [dialect.numeric(`SUBSTR(${winner}, INSTR(${winner}, '=') + 1)`), winner];
    },
  } satisfies MeasureKind<Members>;
}

export const FIRST = kindOf('first');
export const LAST = kindOf('last');
