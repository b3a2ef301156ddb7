import { consumersNamed, readCatalog } from '../../store/catalog.js';
import { collect, selectAll } from '../../store/select.js';
import type { LedgerRow, Store } from '../../store/store.js';
import { inputId, REJECTED } from '../../store/tables.js';
import { CausalEvidence, type CausalOrder, type Witness } from '../causal/causal-order.js';
import { inSnapshot, isTooLate, readLineage } from '../history/lineage.js';
import { distinctRepaired, forEachRow, lateEventsOf, repairedEventsOf } from '../history/tables.js';
import type { RepairedEvent } from '../history/tables.js';
import { storyOf } from './event-story.js';

type Facts = Omit<LedgerRow, 'consumer' | 'lineage_id' | 'ordinal' | 'written_at' | 'id'>;

/** One arrival of the event. A figure that the runner could not supply is null. */
export interface Arrival extends Facts {
  /** How far the watermark was past the window's end. */
  late_by_ms: number | null;
  /** For a too-late arrival. */
  causal_order: CausalOrder | null;
  proven_by: Witness | null;
  /** For a rejected one. */
  reason: string | null;
}

export interface EventExplanation {
  consumer: string;
  id: string;
  found: boolean;
  /** Whether a published or waiting total includes it. */
  counted: boolean;
  arrivals: Arrival[];
  repairs: Pick<
    RepairedEvent,
    'repair_id' | 'origin' | 'outcome' | 'key' | 'window_start' | 'window_end'
  >[];
  /** The same in sentences. */
  story: string[];
}

/** Why an event was counted, or was not. */
export function explainEvent(
  store: Store,
  { consumer, id }: { consumer: string; id: string },
): Promise<EventExplanation> {
  return inSnapshot(store, async () => {
    const lineage = await readLineage(
      store,
      consumersNamed(await readCatalog(store), consumer)[0]!,
    );
    const evidence = new CausalEvidence(new Set([id]));
    const entries = new Map<string, Facts>();
    await forEachRow(store.ledger({ consumer, lineageId: lineage.lineageId }), (entry) => {
      if (entry.fate === 'counted') evidence.seeCounted(entry);
      if (entry.id === id) entries.set(inputId(entry.run_id, entry.source, entry.position), entry);
    });
    // A dead letter outlives its ledger entry.
    await forEachRow(lateEventsOf(store, lineage, { equals: { id } }), (letter) => {
      if (entries.has(letter.input_id)) return;
      entries.set(letter.input_id, { ...letter, fate: 'diverted', route: 'late_correction_queue' });
    });
    const arrivals: Arrival[] = [];
    for (const [input_id, entry] of entries) {
      const rejections =
        entry.fate === 'rejected' ? await selectAll(store, REJECTED, { equals: { input_id } }) : [];
      const reason =
        rejections.find((row) => (row.consumer ?? consumer) === consumer)?.message ?? null;
      arrivals.push(arrivalOf(entry, evidence.witnessOf({ ...entry, id }), reason));
    }
    const repairs = distinctRepaired(
      await collect(repairedEventsOf(store, lineage, { equals: { id } })),
    ).map(({ repair_id, origin, outcome, key, window_start, window_end }) => ({
      repair_id,
      origin,
      outcome,
      key,
      window_start,
      window_end,
    }));
    const counted =
      arrivals.some(({ fate }) => fate === 'counted') ||
      repairs.some(({ outcome }) => outcome === 'counted');
    const facts = {
      consumer,
      id,
      found: arrivals.length + repairs.length > 0,
      counted,
      arrivals,
      repairs,
    };
    return { ...facts, story: storyOf(facts, lineage) };
  });
}

function arrivalOf(entry: Facts, witness: Witness | undefined, reason: string | null): Arrival {
  const { run_id, source, position, key, event_time, arrival_time, partition, sequence, parent } =
    entry;
  const { measure_values, window_start, window_end, clock, watermark, held_by, fate, route } =
    entry;
  const pastEndMs = watermark === null || window_end === null ? -1 : watermark - window_end;
  return {
    ...{
      fate,
      route,
      run_id,
      source,
      position,
      key,
      event_time,
      arrival_time,
      partition,
      sequence,
      parent,
    },
    ...{ measure_values, window_start, window_end, clock, watermark, held_by },
    late_by_ms: pastEndMs < 0 ? null : pastEndMs,
    causal_order: isTooLate(fate) ? (witness ? 'proven' : 'unknown') : null,
    proven_by: (isTooLate(fate) && witness) || null,
    reason,
  };
}
