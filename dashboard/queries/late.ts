import { DAY_MS, HOUR_MS } from '../../model/time/duration.js';
import { DEAD_LETTERS, REJECTED } from '../../store/tables.js';
import { LATE_EVENTS, REJECTED_INPUT } from '../../store/views.js';
import type { LateEvent, RejectedInput } from './answers.js';
import { readListing, writtenSince } from './listing.js';
import { healthOf, textParam, timeParam, type Reading } from './scope.js';

export interface SearchRequest {
  search: string;
  /** How far to look back from the consumer's last write. */
  days: number;
  limit: number;
}

export async function readLateEvents(reading: Reading, request: SearchRequest) {
  return readListing<LateEvent>(reading.store, {
    from: writtenSince(reading.store.dialect, LATE_EVENTS, DEAD_LETTERS),
    types: LATE_EVENTS.columns,
    columns: [
      ...(['input_id', 'id', 'key', 'partition', 'event_time', 'arrival_time'] as const),
      ...(['window_end', 'watermark', 'held_by', 'late_by_ms', 'repaired', 'payload'] as const),
    ],
    where: 'consumer = @consumer',
    params: await searchParams(reading, request),
    search: { text: request.search, columns: ['id', 'key', 'partition', 'payload'] },
    orderBy: 'written_at DESC, arrival_time DESC, input_id',
    limit: request.limit,
  });
}

export async function readRejected(reading: Reading, request: SearchRequest) {
  return readListing<RejectedInput>(reading.store, {
    from: writtenSince(reading.store.dialect, REJECTED_INPUT, REJECTED),
    types: REJECTED_INPUT.columns,
    columns: ['input_id', 'source', 'position', 'reason', 'message', 'payload'],
    where: '(consumer IS NULL OR consumer = @consumer)',
    params: await searchParams(reading, request),
    search: { text: request.search, columns: ['source', 'reason', 'message', 'payload'] },
    orderBy: 'written_at DESC, LENGTH(input_id) DESC, input_id DESC',
    limit: request.limit,
  });
}

/** The bound moves by the hour, so that the query stays the same and is answered from the cache. */
export async function searchParams({ store, consumer }: Reading, { days }: { days: number }) {
  const lastWriteMs = (await healthOf(store, consumer.name))?.written_at ?? Date.now();
  const sinceMs = Math.floor((lastWriteMs - days * DAY_MS) / HOUR_MS) * HOUR_MS;
  return { consumer: textParam(consumer.name), since: timeParam(sinceMs) };
}
