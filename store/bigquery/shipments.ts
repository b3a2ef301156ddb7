import type { Table } from '../relation.js';

/** The checkpoint that a local run's next rows come from, sent before them. Only a dataset has it. */
export const SHIPMENTS = {
  name: 'shipments',
  identity: ['run_id', 'attempt', 'checkpoint'],
  partitionBy: 'written_at',
  columns: { run_id: 'STRING', attempt: 'INT64', checkpoint: 'INT64', written_at: 'TIMESTAMP' },
} as const satisfies Table;
