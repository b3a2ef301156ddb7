import { hasResults, type Contract, type WindowConsumer } from '../contract/contract.js';
import { ALERT_HISTORY, ALERT_VERSIONS, ALERTS } from './alerts.js';
import { correctionsView } from './corrections-view.js';
import { panesTable } from './panes.js';
import type { Table } from './relation.js';
import { finalView, resultsView, versionsView } from './result-views.js';
import { SHARED_TABLES } from './tables.js';
import { SHARED_VIEWS, type View } from './views.js';

/** What a contract needs in a store, local or BigQuery. Views come after those that they read. */
export interface Schema {
  tables: Table[];
  views: View[];
  retention: Contract['retention'];
}

export function schemaOf(contract: Contract): Schema {
  const consumers = contract.consumers.filter(hasResults);
  const viewsOf = (one: WindowConsumer) =>
    [versionsView, resultsView, finalView, correctionsView].map((view) => view(one));
  return {
    retention: contract.retention,
    tables: [...SHARED_TABLES, ALERT_VERSIONS, ...consumers.map(panesTable)],
    views: [...SHARED_VIEWS, ALERT_HISTORY, ALERTS, ...consumers.flatMap(viewsOf)],
  };
}
