import { REVISION } from '../../model/revisions.js';
import { HOUR_MS } from '../../model/time/duration.js';
import type { StoredConsumer } from '../../store/catalog.js';
import { storedRevision } from '../../store/measure-values.js';
import { forEachRow } from '../../store/select.js';
import type { LedgerRow, Store } from '../../store/store.js';
import type { WindowRange } from '../../store/window-range.js';
import { LineageTables } from '../history/tables.js';
import type { Feed, TuneEvent } from './replay.js';

/** Undefined for an input whose time was not accepted, which moves nothing. */
export function eventOfEntry(entry: LedgerRow): TuneEvent | undefined {
  const { event_time: timeMs, arrival_time: arrivalMs, partition, key, id } = entry;
  if (timeMs === null) return undefined;
  const values = entry.measure_values;
  const revision = values?.includes(`"${REVISION}":`) ? storedRevision(values) : undefined;
  return { timeMs, arrivalMs, partition: partition ?? '', key, id, revision };
}

/** The events that a consumer's ledger records: at least those that arrived beside the range's. */
export function ledgerFeed(store: Store, stored: StoredConsumer, range: WindowRange = {}): Feed {
  const tables = new LineageTables(store, stored);
  return (take) =>
    forEachRow(tables.ledger({ hints: { near: tables.around(range, HOUR_MS) } }), (entry) => {
      const event = eventOfEntry(entry);
      if (event) take(event);
    });
}
