import { DAY_MS } from '../../model/time/duration.js';
import type { Dialect } from '../dialect.js';
import { typeOf, type ColumnSpec, type Table } from '../relation.js';
import type { Schema } from '../schema.js';
import { DEAD_LETTERS, FORMAT_VERSION, LEDGER, REJECTED } from '../tables.js';
import { columnList, type View } from '../views.js';
import { REFUSED_ROWS } from './refused.js';
import { SHIPMENTS } from './shipments.js';

export const FORMAT_LABEL = 'latemark_format';

const LABELS = `labels = [('${FORMAT_LABEL}', '${FORMAT_VERSION}')]`;

export interface DatasetTable extends Table {
  /** How long a partition lives. Null is for ever; absent leaves it to the dataset's owner. */
  expiryMs?: number | null;
}

export function datasetTables({ tables, retention }: Schema): DatasetTable[] {
  const keptMs = new Map<string, number | undefined>([
    [LEDGER.name, retention.ledgerMs],
    [DEAD_LETTERS.name, retention.payloadsMs],
    [REJECTED.name, retention.payloadsMs],
    [REFUSED_ROWS.name, retention.payloadsMs],
  ]);
  return [...tables, REFUSED_ROWS, SHIPMENTS].map((table) => {
    if (!keptMs.has(table.name)) return table;
    const ms = keptMs.get(table.name);
    // A partition's age runs from its midnight, so its last rows need a day more.
    return { ...table, expiryMs: ms === undefined ? null : (Math.ceil(ms / DAY_MS) + 1) * DAY_MS };
  });
}

export function isRequired(spec: ColumnSpec): boolean {
  return !spec.endsWith('?');
}

/** NUMERIC's own precision is spelled out, because an emulator may assume a smaller one. */
function typeDdl(spec: ColumnSpec): string {
  return typeOf(spec) === 'NUMERIC' ? 'NUMERIC(38, 9)' : typeOf(spec);
}

export function tableDdl(sql: Dialect, table: DatasetTable): string {
  const { name, columns, partitionBy, clusterBy, expiryMs } = table;
  const definitions = Object.entries(columns).map(
    ([column, spec]) =>
      `  ${sql.name(column)} ${typeDdl(spec)}${isRequired(spec) ? ' NOT NULL' : ''}`,
  );
  const expiry = expiryMs ? `, partition_expiration_days = ${expiryMs / DAY_MS}` : '';
  const clauses = [
    `CREATE TABLE IF NOT EXISTS ${sql.relation(name)} (\n${definitions.join(',\n')}\n)`,
    partitionBy && `PARTITION BY DATE(${sql.name(partitionBy)})`,
    clusterBy && `CLUSTER BY ${columnList(sql, clusterBy)}`,
    `OPTIONS (${LABELS}${expiry})`,
  ];
  return clauses.filter(Boolean).join('\n');
}

/** BigQuery adds only nullable columns. */
export function addColumnDdl(sql: Dialect, table: Table, column: string): string {
  const type = typeDdl(table.columns[column]!);
  return `ALTER TABLE ${sql.relation(table.name)} ADD COLUMN IF NOT EXISTS ${sql.name(column)} ${type}`;
}

export function viewDdl(sql: Dialect, view: View): string {
  return `CREATE OR REPLACE VIEW ${sql.relation(view.name)} AS\n${view.sql(sql)}`;
}

export function bigQueryDdl(sql: Dialect, schema: Schema): string[] {
  return [
    ...datasetTables(schema).map((table) => tableDdl(sql, table)),
    ...schema.views.map((view) => viewDdl(sql, view)),
  ];
}
