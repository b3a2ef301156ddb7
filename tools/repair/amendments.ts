// A later revision may fall under any key and window, so every id of the lineage is gathered whole.
import type { Revision } from '../../model/revisions.js';
import { storedRevision } from '../../store/measure-values.js';
import { forEachRow } from '../../store/select.js';
import { inputId } from '../../store/tables.js';
import type { Lineage } from '../history/lineage.js';
import { asTuples } from '../history/packing.js';
import { BUCKETS, Spill, type ScratchFile } from '../history/spill.js';
import { holdingOf } from '../history/tables.js';
import type { Candidate } from './candidates.js';

/** A counted event that another revision of its id ends. */
export interface Removal {
  id: string;
  key: string;
  event_time: number;
  measure_values: string | null;
  run_id: string;
  /** The counted event's own, or what `holdingOf` gives. */
  input_id: string;
}

/** What must happen to one id, all of it or none. */
export interface Amendment {
  /** Each has its `verdict`. */
  candidates: Candidate[];
  removals: Removal[];
}

/** Between equal revisions the earlier of these wins, so that a repair never undoes another. */
const STANDINGS = ['held', 'dealt with', 'offered', 'passed over'] as const;
type Standing = (typeof STANDINGS)[number];

type Stored = [
  id: string,
  standing: Standing | 'removed',
  key: string,
  timeMs: number,
  values: string | null,
  runId: string,
  inputId: string,
];

interface Contender extends Revision {
  standing: Standing;
  event: Removal | Candidate;
}

/** Finds each id's highest revision, among those that the store holds and those on offer. */
export class Amendments {
  private readonly stored: Spill<Stored>;
  private readonly offers: Spill<Candidate>;

  constructor(file: ScratchFile) {
    this.stored = new Spill(file, asTuples([1, 2, 5]));
    this.offers = new Spill(file);
  }

  offer(candidate: Candidate): void {
    this.offers.add(0, candidate.id!, candidate);
  }

  async readStore({ tables }: Lineage): Promise<void> {
    const keep = (...stored: Stored) => this.stored.add(0, stored[0], stored);
    await forEachRow(tables.ledger(), (entry) => {
      const { id, fate, key, event_time, measure_values: values, run_id } = entry;
      if (id === null || values === null) return;
      if (fate === 'filtered') keep(id, 'passed over', '', event_time!, values, run_id, '');
      if (fate !== 'counted') return;
      keep(
        id,
        'held',
        key!,
        event_time!,
        values,
        run_id,
        inputId(run_id, entry.source, entry.position),
      );
    });
    await forEachRow(tables.repairedEvents({}), (row) => {
      const { id, outcome, key, event_time, measure_values: values, run_id } = row;
      if (id === null || outcome === 'reread') return;
      if (outcome === 'counted') keep(id, 'held', key, event_time, values, run_id, holdingOf(row));
      else if (outcome === 'removed')
        keep(id, outcome, key, event_time, values, run_id, row.input_id);
      else keep(id, 'dealt with', key, event_time, values, run_id, '');
    });
  }

  /** For each id that has something to do. An offer that `isApart` takes no part. */
  *resolve(isApart: (candidate: Candidate) => boolean): Iterable<Amendment> {
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const ids = new Map<string, { stored: Stored[]; offers: Candidate[] }>();
      const of = (id: string) => ids.get(id) ?? ids.set(id, { stored: [], offers: [] }).get(id)!;
      const apart: Candidate[] = [];
      this.stored.each(bucket, (stored) => of(stored[0]).stored.push(stored));
      this.offers.each(bucket, (offer) =>
        (isApart(offer) ? apart : of(offer.id!).offers).push(offer),
      );
      for (const candidate of apart) yield { candidates: [candidate], removals: [] };
      for (const { stored, offers } of ids.values()) {
        if (stored.length > 1 || offers.length > 0) yield amendmentOf(contendersOf(stored, offers));
      }
    }
  }
}

function contendersOf(stored: readonly Stored[], offers: readonly Candidate[]): Contender[] {
  const removed = new Set(stored.flatMap((one) => (one[1] === 'removed' ? one[6] : [])));
  // BigQuery may hold a repair's row twice.
  const held = new Set<string>();
  const known = stored.map(([id, given, key, event_time, measure_values, run_id, input_id]) => {
    const isGone =
      removed.has(input_id) || (given === 'held' && held.size === held.add(input_id).size);
    const standing = isGone || given === 'removed' ? 'dealt with' : given;
    return { standing, event: { id, key, event_time, measure_values, run_id, input_id } };
  });
  const offered = offers.map((event) => ({ standing: 'offered' as const, event }));
  return [...known, ...offered].map((one) => ({
    ...one,
    ...storedRevision(one.event.measure_values),
  }));
}

function amendmentOf(contenders: Contender[]): Amendment {
  const [winner, ...losers] = contenders.sort(bestFirst) as [Contender, ...Contender[]];
  const verdictOf = ({ number, isDeleted, isFiltered }: Contender): Candidate['verdict'] =>
    isFiltered
      ? 'filtered'
      : number === winner.number && isDeleted === winner.isDeleted
        ? 'duplicate'
        : 'superseded';
  const own = winner.isDeleted ? 'deleted' : winner.isFiltered ? 'filtered' : 'counted';
  return {
    candidates: contenders
      .filter(({ standing }) => standing === 'offered')
      .map((one) => ({
        ...(one.event as Candidate),
        verdict: one === winner ? own : verdictOf(one),
      })),
    removals: losers
      .filter(({ standing }) => standing === 'held')
      .map(({ event }) => event as Removal),
  };
}

const order = <Value>(a: Value, b: Value) => Number(a > b) - Number(a < b);

function bestFirst(a: Contender, b: Contender): number {
  return (
    order(b.number ?? -Infinity, a.number ?? -Infinity) ||
    order(b.isDeleted, a.isDeleted) ||
    order(a.isFiltered, b.isFiltered) ||
    STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
    a.event.event_time - b.event.event_time ||
    order(a.event.key, b.event.key)
  );
}
