import { storedId } from '../../formats/events/identify.js';
import { consumersNamed, readCatalog } from '../../store/catalog.js';
import { isAmendment } from '../../store/measure-values.js';
import { pick } from '../../store/relation.js';
import { collect, forEachRow, selectAll } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { inputId, REJECTED } from '../../store/tables.js';
import { isBounded, type WindowRange } from '../../store/window-range.js';
import { readCausalEvidence, type Witness } from '../causal/causal-order.js';
import { inSnapshot, readLineage } from '../history/lineage.js';
import { distinctRepaired, holdingOf } from '../history/tables.js';
import { ARRIVAL_COLUMNS, cameTooLate, eventStory, REPAIR_COLUMNS } from './event-story.js';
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
      const route = isAmendment(letter) ? null : 'late_correction_queue';
      entries.set(letter.input_id, { ...letter, fate: 'diverted', route });
    });
    const needsProof = [...entries.values()].some(cameTooLate);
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
    const dealtWith = distinctRepaired(repaired).sort((a, b) => a.written_at - b.written_at);
    const repairs = dealtWith.map((row) => pick(row, REPAIR_COLUMNS));
    const removed = new Set(
      dealtWith.flatMap((row) => (row.outcome === 'removed' ? row.input_id : [])),
    );
    const counted =
      [...entries].some(([input_id, { fate }]) => fate === 'counted' && !removed.has(input_id)) ||
      dealtWith.some((row) => row.outcome === 'counted' && !removed.has(holdingOf(row)));
    const taken = new Set(dealtWith.map(({ input_id }) => input_id));
    const waits = [...entries].some(
      ([input_id, { fate }]) => fate === 'diverted' && !taken.has(input_id),
    );
    const found = arrivals.length + repairs.length > 0;
    const facts = { consumer, id, found, counted, arrivals, repairs };
    return { ...facts, story: eventStory(facts, lineage, { hasRange: isBounded(range), waits }) };
  });
}

function arrivalOf(
  entry: ArrivalFacts,
  witness: Witness | undefined,
  reason: string | null,
): Arrival {
  const { watermark, window_end } = entry;
  const pastEndMs = watermark === null || window_end === null ? -1 : watermark - window_end;
  return {
    ...pick(entry, ARRIVAL_COLUMNS),
    late_by_ms: pastEndMs < 0 ? null : pastEndMs,
    causal_order: cameTooLate(entry) ? (witness ? 'proven' : 'unknown') : null,
    proven_by: (cameTooLate(entry) && witness) || null,
    reason: isAmendment(entry) ? 'amendment' : reason,
  };
}
