import { DIGEST_PREFIX, storedId } from '../../formats/events/identify.js';
import { DAY_MS } from '../../model/time/duration.js';
import type { StoredConsumer } from '../../store/catalog.js';
import type { Row } from '../../store/relation.js';
import { forEachRow } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import type { WindowRange } from '../../store/window-range.js';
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
    for (const named of parentIds(parent).map(storedId)) {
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

/** With a range, a store that bills by the byte looks for evidence only this near to it. */
export const EVIDENCE_WITHIN_MS = DAY_MS;

function links({ runs }: StoredConsumer, field: 'parent' | 'sequence'): boolean {
  return runs.some(({ contract }) => contract.events[field] !== undefined);
}

/** What follows the events of `ids`. It reads the ledger only if the contract links events. */
export async function readCausalEvidence(
  store: Store,
  stored: StoredConsumer,
  range: WindowRange,
  ids: ReadonlySet<string>,
): Promise<CausalEvidence> {
  const evidence = new CausalEvidence(ids);
  if (!links(stored, 'parent') && !links(stored, 'sequence')) return evidence;
  const tables = new LineageTables(store, stored);
  // A list of parents may spell an id another way, but never its letters and digits.
  const [only = ''] = ids.size === 1 ? ids : [];
  const words = only.startsWith(DIGEST_PREFIX) ? [] : (only.match(/[a-z\d]+/gi) ?? []);
  const hints = {
    near: tables.around(range, EVIDENCE_WITHIN_MS),
    witnessesWithParent: words.reduce((a, b) => (b.length > a.length ? b : a), ''),
  };
  await forEachRow(tables.ledger({ hints }), (entry) => {
    if (entry.fate === 'counted') evidence.seeCounted(entry);
  });
  return evidence;
}

/** Gives each dead letter of the range its `causal_order`. */
export async function* withCausalOrder(
  store: Store,
  consumers: readonly StoredConsumer[],
  range: WindowRange,
  letters: AsyncIterable<Row[]>,
) {
  const evidence = new Map<unknown, CausalEvidence>();
  for (const stored of consumers) {
    const ids = new Set<string>();
    if (links(stored, 'parent')) {
      const own = new LineageTables(store, stored).lateEvents(range);
      await forEachRow(own, ({ id }) => id !== null && ids.add(id));
    }
    evidence.set(stored.consumer.name, await readCausalEvidence(store, stored, range, ids));
  }
  for await (const page of letters) {
    yield page.map((row) => {
      const witness = evidence.get(row.consumer)?.witnessOf(row as Row & Linked);
      return { ...row, causal_order: witness ? 'proven' : 'unknown' };
    });
  }
}
