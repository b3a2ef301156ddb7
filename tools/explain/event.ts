import { storedId } from '../../formats/events/identify.js';
import { isTooLate } from '../../model/fates.js';
import { consumersNamed, readCatalog } from '../../store/catalog.js';
import { pick } from '../../store/relation.js';
import { collect, forEachRow, selectAll } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { inputId, REJECTED } from '../../store/tables.js';
import { isBounded, type WindowRange } from '../../store/window-range.js';
import { readCausalEvidence, type Witness } from '../causal/causal-order.js';
import { inSnapshot, readLineage } from '../history/lineage.js';
import { distinctRepaired } from '../history/tables.js';
import { ARRIVAL_COLUMNS, eventStory, REPAIR_COLUMNS } from './event-story.js';
import type { Arrival, ArrivalFacts, EventExplanation } from './event-story.js';

/** Why an event was counted, or was not. */
export function explainEvent(
  store: Store,
  { consumer, id: given, ...range }: { consumer: string; id: string } & WindowRange,
): Promise<EventExplanation> {
  const id = storedId(given);
  return inSnapshot(store, async () => {
    const [stored] = consumersNamed(await readCatalog(store), consumer);
    const lineage = await readLineage(store, stored!);
    const entries = new Map<string, ArrivalFacts>();
    await forEachRow(lineage.tables.ledger({ ...range, id }), (entry) =>
      entries.set(inputId(entry.run_id, entry.source, entry.position), entry),
    );
    const scope = { ...range, equals: { id } };
    // A dead letter outlives its ledger entry.
    await forEachRow(lineage.tables.lateEvents(scope), (letter) => {
      if (entries.has(letter.input_id)) return;
      entries.set(letter.input_id, { ...letter, fate: 'diverted', route: 'late_correction_queue' });
    });
    const needsProof = [...entries.values()].some(({ fate }) => isTooLate(fate));
    const evidence = needsProof
      ? await readCausalEvidence(store, lineage, range, new Set([id]))
      : undefined;
    const arrivals: Arrival[] = [];
    for (const [input_id, entry] of entries) {
      const rejections =
        entry.fate === 'rejected' ? await selectAll(store, REJECTED, { equals: { input_id } }) : [];
      const reason =
        rejections.find((row) => (row.consumer ?? consumer) === consumer)?.message ?? null;
      arrivals.push(arrivalOf(entry, evidence?.witnessOf({ ...entry, id }), reason));
    }
    const repaired = await collect(lineage.tables.repairedEvents(scope));
    const repairs = distinctRepaired(repaired).map((row) => pick(row, REPAIR_COLUMNS));
    const counted =
      arrivals.some(({ fate }) => fate === 'counted') ||
      repairs.some(({ outcome }) => outcome === 'counted');
    const found = arrivals.length + repairs.length > 0;
    const facts = { consumer, id, found, counted, arrivals, repairs };
    return { ...facts, story: eventStory(facts, lineage, isBounded(range)) };
  });
}

function arrivalOf(
  entry: ArrivalFacts,
  witness: Witness | undefined,
  reason: string | null,
): Arrival {
  const { fate, watermark, window_end } = entry;
  const pastEndMs = watermark === null || window_end === null ? -1 : watermark - window_end;
  return {
    ...pick(entry, ARRIVAL_COLUMNS),
    late_by_ms: pastEndMs < 0 ? null : pastEndMs,
    causal_order: isTooLate(fate) ? (witness ? 'proven' : 'unknown') : null,
    proven_by: (isTooLate(fate) && witness) || null,
    reason,
  };
}
