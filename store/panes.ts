import type { WindowConsumer } from '../contract/contract.js';
import { formulaOf, measureColumns, type Measure } from '../model/measures/measures.js';
import type { Columns, Row, RowOf, Table } from './relation.js';
import { WRITTEN } from './tables.js';

/** Whose number a row is. */
export const PANE_PLACE = {
  consumer: 'STRING',
  key: 'STRING',
  window_start: 'TIMESTAMP',
  window_end: 'TIMESTAMP',
  lineage_id: 'STRING',
  run_id: 'STRING',
} as const;

export const PANE_COLUMNS = {
  ...PANE_PLACE,
  version: 'INT64',
  timing: 'STRING',
  status: 'STRING',
  mode: 'STRING',
  emitted_at: 'TIMESTAMP?',
  /** The events in the measures: a total or a delta, as they are. */
  events_counted: 'INT64',
} as const;

/** Those of the results view, besides the measures. */
export const RESULT_COLUMNS = { ...PANE_COLUMNS, unrepaired: 'INT64' } as const;

/** A row of a consumer's table. Its measures are further members. */
export type PaneRow = RowOf<{ columns: typeof PANE_COLUMNS }> & Row;

export function measureColumnsOf(measures: readonly Measure[]): Columns {
  const columns = measures.flatMap(measureColumns);
  return Object.fromEntries(columns.map(({ name, type }) => [name, `${type}?` as const]));
}

/** The texts by which `first` and `last` merge. They mean nothing to a reader. */
export function orderColumns(measures: readonly Measure[]): string[] {
  return measures
    .flatMap(measureColumns)
    .flatMap(({ name, type }) => (type === 'STRING' ? name : []));
}

export function explainMeasures(measures: readonly Measure[]): Record<string, string> {
  const texts = measures.flatMap((measure) => {
    const whole = `The measure ${measure.name}: ${formulaOf(measure)}.`;
    return measureColumns(measure).map(({ name }, at) => [
      name,
      at === 0 ? whole : `A part from which ${measure.name} is computed.`,
    ]);
  });
  return Object.fromEntries(texts) as Record<string, string>;
}

const PANES = 'panes_';

export function isPanesTable({ name }: Table): boolean {
  return name.startsWith(PANES);
}

/** One row for each firing. */
export function panesTable({ name, measures }: WindowConsumer): Table {
  return {
    name: PANES + name,
    identity: ['lineage_id', 'run_id', 'key', 'window_start', 'version', 'repair_id'],
    explains: explainMeasures(measures),
    partitionBy: 'window_start',
    clusterBy: ['window_start', 'key'],
    columns: { ...PANE_COLUMNS, ...measureColumnsOf(measures), repair_id: 'STRING?', ...WRITTEN },
  };
}
