// What a batch makes of revisions: of all that came under an id, only the highest counts.
import { billionths, type BatchEvent } from './totals.js';

/** Where the batch differs from what the stream and the repairs have counted. */
export interface Difference extends BatchEvent {
  window_start: number;
  key: string;
  run_id: string;
  /** `surplus` still counts and should not. `removed` once did. `lacking` should, and does not. */
  state: 'surplus' | 'removed' | 'lacking';
}

export type Packed = [
  id: string,
  /** `ledger`, `input`, or the origin of a repair's event. */
  from: string,
  /** Its fate, or its outcome in a repair. */
  fate: string,
  runId: string,
  startMs: number,
  key: string,
  timeMs: number,
  values: string,
];

type Sighting = ReturnType<typeof unpacked>;

function unpacked([id, from, fate, run_id, window_start, key, event_time, measure_values]: Packed) {
  const values = JSON.parse(measure_values) as Record<string, string | null | undefined>;
  const text = values['#revision'];
  const [isDeleted, isFiltered] = ['#deleted' in values, '#filtered' in values];
  const event = { id, run_id, window_start, key, event_time, measure_values };
  const flags = { isDeleted, isFiltered, amends: '#amends' in values, isHeld: false };
  return { event, from, fate, revision: text == null ? -Infinity : billionths(text), ...flags };
}

export interface Takers {
  difference: (difference: Difference) => void;
  /** The event that the input, with what repairs brought from elsewhere, gives for an id. */
  input?: (event: Sighting['event']) => void;
  fail(event: Sighting['event'], message: string): void;
}

const counts = (one: Sighting) => !one.isDeleted && !one.isFiltered;
const inSameWindow = ({ event: a }: Sighting, { event: b }: Sighting) =>
  a.run_id === b.run_id && a.window_start === b.window_start;
const isSame = (a: Sighting, b: Sighting) =>
  inSameWindow(a, b) && a.event.key === b.event.key && a.revision === b.revision;

function beats(a: Sighting, b: Sighting): boolean {
  if (a.revision !== b.revision) return a.revision > b.revision;
  if (a.isDeleted !== b.isDeleted) return a.isDeleted;
  if (a.isFiltered !== b.isFiltered) return b.isFiltered;
  if (a.isHeld !== b.isHeld) return a.isHeld;
  if (a.event.event_time !== b.event.event_time) return a.event.event_time < b.event.event_time;
  return a.event.key < b.event.key;
}

const highestOf = (all: Sighting[]) =>
  all.reduce<Sighting | undefined>(
    (best, one) => (best && !beats(one, best) ? best : one),
    undefined,
  );

/** `holesThroughMs`: the ledger may lack entries of the windows that start by then. */
export function resolveId(packed: Packed[], takers: Takers, holesThroughMs: number): void {
  const all = packed.map(unpacked);
  const stored = all.filter(({ from }) => from !== 'input');
  const ended = stored.filter(({ fate }) => fate === 'removed' || fate === 'superseded');
  // BigQuery may hold a repair's row twice.
  const counted = stored
    .filter(({ fate }) => fate === 'counted')
    .filter((one, at, list) => list.findIndex((other) => isSame(one, other)) === at);
  for (const one of counted)
    one.isHeld = !ended.some((other) => other.fate === 'removed' && isSame(one, other));
  let winner = highestOf(stored.filter((one) => one.fate !== 'duplicate' && !ended.includes(one)));
  for (const one of ended) {
    if (
      winner &&
      (winner.revision > one.revision ||
        (winner.revision === one.revision && (winner.isHeld || winner.isDeleted)))
    )
      continue;
    if (holesThroughMs === -Infinity)
      takers.fail(one.event, `was ${one.fate} by a repair, and no higher revision is known`);
    else winner = undefined;
  }
  for (const one of counted) {
    if (one !== winner)
      takers.difference({ ...one.event, state: one.isHeld ? 'surplus' : 'removed' });
  }
  if (winner && counts(winner) && !winner.isHeld)
    takers.difference({ ...winner.event, state: 'lacking' });

  const entries = stored.filter(
    ({ from, event }) => from === 'ledger' && event.window_start > holesThroughMs,
  );
  for (const one of entries) {
    const problem = fateProblem(one, entries);
    if (problem) takers.fail(one.event, problem);
  }
  if (takers.input) giveInput(all, winner, takers);
}

function fateProblem(one: Sighting, entries: Sighting[]): string | undefined {
  const others = entries.filter((other) => other !== one && inSameWindow(one, other));
  const hasCounted = others.some(({ fate }) => fate === 'counted');
  if (one.fate === 'counted' && !counts(one)) return 'was counted, though deleted or filtered';
  if (one.fate === 'counted' && hasCounted) return 'was counted twice';
  if (one.amends && !one.isDeleted && !hasCounted) return 'amends nothing that was counted';
  const isOriginal = (other: Sighting) =>
    (other.fate === 'counted' || other.amends) &&
    other.revision === one.revision &&
    other.isDeleted === one.isDeleted;
  if (one.fate === 'duplicate' && !others.some(isOriginal))
    return 'is a duplicate of no revision that came';
  return undefined;
}

function giveInput(all: Sighting[], winner: Sighting | undefined, takers: Takers): void {
  const own = all
    .filter(
      ({ from, fate }) =>
        ['input', 'backfill', 'rejected'].includes(from) &&
        fate !== 'superseded' &&
        fate !== 'duplicate',
    )
    // Of equal revisions the first to come counts, and only the ledger knows which that was.
    .map((one) => ({
      ...one,
      isHeld:
        one.event.key === winner?.event.key &&
        one.event.event_time === winner.event.event_time &&
        one.event.measure_values === winner.event.measure_values.replace(',"#amends":"1"', ''),
    }));
  const highest = highestOf(own);
  if (highest && counts(highest)) takers.input!(highest.event);
}
