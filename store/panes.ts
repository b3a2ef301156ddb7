import { measureColumns, type Measure, type WindowConsumer } from '../contract/contract.js';
import type { Columns, ColumnSpec, Row, RowOf, Table } from './relation.js';
import { WRITTEN } from './tables.js';

export const PANE_COLUMNS = {
  consumer: 'STRING',
  key: 'STRING',
  window_start: 'TIMESTAMP',
  window_end: 'TIMESTAMP',
  lineage_id: 'STRING',
  run_id: 'STRING',
  version: 'INT64',
  timing: 'STRING',
  status: 'STRING',
  mode: 'STRING',
  emitted_at: 'TIMESTAMP?',
  /** The events in the measures: a total or a delta, as they are. */
  events_counted: 'INT64',
} as const;

/** A row of a consumer's table. Its measures are further members. */
export type PaneRow = RowOf<{ columns: typeof PANE_COLUMNS }> & Row;

export function measureColumnsOf(measures: readonly Measure[]): Columns {
  const columns = measures.flatMap((measure) =>
    measureColumns(measure).map((name, part): [string, ColumnSpec] => [
      name,
      measure.kind === 'count' || part === 2 ? 'INT64?' : 'NUMERIC?',
    ]),
  );
  return Object.fromEntries(columns);
}

/** One row for each firing. */
export function panesTable({ name, measures }: WindowConsumer): Table {
  return {
    name: `panes_${name}`,
    identity: ['lineage_id', 'run_id', 'key', 'window_start', 'version', 'repair_id'],
    partitionBy: 'window_start',
    clusterBy: ['window_start', 'key'],
    columns: { ...PANE_COLUMNS, ...measureColumnsOf(measures), repair_id: 'STRING?', ...WRITTEN },
  };
}
