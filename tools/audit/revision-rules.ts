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
const isEnded = ({ fate }: Sighting) => fate === 'removed' || fate === 'superseded';
const windowOf = ({ event }: Sighting) => `${event.run_id} ${event.window_start}`;
const identityOf = (one: Sighting) => `${windowOf(one)} ${one.revision} ${one.event.key}`;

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
  const withFate = (wanted: string) => stored.filter(({ fate }) => fate === wanted);
  // BigQuery may hold a repair's row twice.
  const seen = new Set<string>();
  const counted = withFate('counted').filter((one) => seen.size < seen.add(identityOf(one)).size);
  const removed = new Set(withFate('removed').map(identityOf));
  for (const one of counted) one.isHeld = !removed.has(identityOf(one));
  let winner = highestOf(stored.filter((one) => one.fate !== 'duplicate' && !isEnded(one)));
  for (const one of stored.filter(isEnded)) {
    if (winner && ends(winner, one)) continue;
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

  const windows = new Map<string, Sighting[]>();
  for (const one of stored) {
    if (one.from !== 'ledger' || one.event.window_start <= holesThroughMs) continue;
    if (!windows.get(windowOf(one))?.push(one)) windows.set(windowOf(one), [one]);
  }
  for (const entries of windows.values()) checkFates(entries, takers);
  if (takers.input) giveInput(all, winner, takers);
}

function ends(winner: Sighting, { revision }: Sighting): boolean {
  return winner.revision === revision
    ? winner.isHeld || winner.isDeleted
    : winner.revision > revision;
}

/** For the entries of one id in one run and window. */
function checkFates(entries: Sighting[], takers: Takers): void {
  const versionOf = ({ revision, isDeleted }: Sighting) => `${revision} ${isDeleted}`;
  const counted = entries.filter(({ fate }) => fate === 'counted');
  const originals = new Set([...counted, ...entries.filter(({ amends }) => amends)].map(versionOf));
  for (const one of entries) {
    const fail = (message: string) => takers.fail(one.event, message);
    if (one.fate === 'counted' && !counts(one)) fail('was counted, though deleted or filtered');
    else if (one.fate === 'counted' && counted.length > 1) fail('was counted twice');
    else if (one.amends && !one.isDeleted && counted.length === 0)
      fail('amends nothing that was counted');
    else if (one.fate === 'duplicate' && !originals.has(versionOf(one)))
      fail('is a duplicate of no revision that came');
  }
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
