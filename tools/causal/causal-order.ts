import type { StoredConsumer } from '../../store/catalog.js';
import type { Row } from '../../store/relation.js';
import { forEachRow, selectPages } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { DEAD_LETTERS } from '../../store/tables.js';
import { LineageTables } from '../history/tables.js';
import { sequenceNumber } from './sequence-gaps.js';

export type CausalOrder = 'proven' | 'unknown';

export interface Linked {
  id: string | null;
  partition: string | null;
  sequence: string | null;
}

/** A counted event that cannot have happened before the event in question. */
export interface Witness {
  by: 'parent' | 'sequence';
  id: string | null;
  sequence: string | null;
}

/** What counted events prove about others. Timestamps play no part. */
export class CausalEvidence {
  private readonly highest = new Map<string | null, { number: number; witness: Witness }>();
  private readonly children = new Map<string, Witness>();

  /** Only the children of `ids` are kept. */
  constructor(private readonly ids: ReadonlySet<string>) {}

  seeCounted({ id, partition, sequence, parent }: Linked & { parent: string | null }): void {
    const number = sequenceNumber(sequence);
    if (number !== undefined && number > (this.highest.get(partition)?.number ?? -Infinity)) {
      this.highest.set(partition, { number, witness: { by: 'sequence', id, sequence } });
    }
    if (parent === null) return;
    for (const named of parentIds(parent)) {
      if (this.ids.has(named) && !this.children.has(named)) {
        this.children.set(named, { by: 'parent', id, sequence });
      }
    }
  }

  witnessOf({ id, partition, sequence }: Linked): Witness | undefined {
    const child = id === null ? undefined : this.children.get(id);
    const highest = this.highest.get(partition);
    const isBelow = highest && (sequenceNumber(sequence) ?? Infinity) < highest.number;
    return child ?? (isBelow ? highest.witness : undefined);
  }
}

/** A JSON array is a list of ids, or one id made of several fields. */
function parentIds(parent: string): string[] {
  if (parent[0] !== '[') return [parent];
  const textOf = (part: unknown): string =>
    Array.isArray(part) ? JSON.stringify(part.map(String)) : String(part);
  try {
    const list = JSON.parse(parent) as unknown[];
    return [parent, textOf(list), ...list.map(textOf)];
  } catch {
    return [parent];
  }
}

/** The evidence for a consumer's dead letters. It reads the ledger only if the contract links events. */
async function readCausalEvidence(store: Store, stored: StoredConsumer) {
  const { consumer, lineageId, runs } = stored;
  const has = (field: 'parent' | 'sequence') =>
    runs.some(({ contract }) => contract.events[field] !== undefined);
  const ids = new Set<string>();
  const evidence = new CausalEvidence(ids);
  if (has('parent')) {
    const { id, consumer: name, lineage_id } = DEAD_LETTERS.columns;
    const from = { name: DEAD_LETTERS.name, columns: { id, consumer: name, lineage_id } };
    const equals = { consumer: consumer.name, lineage_id: lineageId };
    await forEachRow(
      selectPages(store, from, { equals }),
      (row) => row.id !== null && ids.add(row.id),
    );
  }
  if (has('parent') || has('sequence')) {
    await forEachRow(new LineageTables(store, stored).ledger(), (entry) => {
      if (entry.fate === 'counted') evidence.seeCounted(entry);
    });
  }
  return evidence;
}

/** Gives each dead letter its `causal_order`. */
export async function* withCausalOrder(
  store: Store,
  consumers: readonly StoredConsumer[],
  letters: AsyncIterable<Row[]>,
) {
  const evidence = new Map<unknown, CausalEvidence>();
  for (const stored of consumers)
    evidence.set(stored.consumer.name, await readCausalEvidence(store, stored));
  for await (const page of letters) {
    yield page.map((row) => {
      const witness = evidence.get(row.consumer)?.witnessOf(row as Row & Linked);
      return { ...row, causal_order: witness ? 'proven' : 'unknown' };
    });
  }
}
