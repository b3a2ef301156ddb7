import type { LedgerRow, Store } from '../../store/store.js';
import type { Feed, TuneEvent } from './replay.js';

/** Undefined for an input whose time was not accepted, which moves nothing. */
export function eventOfEntry(entry: LedgerRow): TuneEvent | undefined {
  const { event_time: timeMs, arrival_time: arrivalMs, partition, key, id } = entry;
  if (timeMs === null) return undefined;
  return { timeMs, arrivalMs, partition: partition ?? '', key, id };
}

/** The events that a consumer's ledger records. */
export function ledgerFeed(store: Store, consumer: string, lineageId: string): Feed {
  return async (take) => {
    for await (const entries of store.ledger({ consumer, lineageId })) {
      for (const entry of entries) {
        const event = eventOfEntry(entry);
        if (event) take(event);
      }
    }
  };
}
