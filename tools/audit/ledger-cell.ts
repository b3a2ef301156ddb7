import type { WindowConsumer } from '../../contract/contract.js';
import { isTooLate } from '../../model/fates.js';
import type { LateEvent, RepairedEvent } from '../history/tables.js';
import { Recount } from './recount.js';
import { repairProblems } from './repair-rows.js';
import type { Difference } from './revision-rules.js';
import type { Fail, RunRows } from './run-rows.js';
import { Totals, type BatchEvent } from './totals.js';

/** What the batch needs of a ledger entry. It is a tuple because it passes through a file. */
export type Entry = [
  windowStartMs: number,
  key: string,
  run: number,
  fate: 'on_time' | 'revision' | 'duplicate' | 'dropped' | 'diverted',
  id: string | null,
  measureValues: string | null,
  clockMs: number | null,
  timeMs: number,
  inputId?: string,
];

function eventOf([, , , , id, measure_values, , event_time]: Entry): BatchEvent {
  return { id, event_time, measure_values };
}

function likenessOf(runId: string, { id, measure_values }: BatchEvent): string {
  return JSON.stringify([runId, id, measure_values]);
}

/** What a batch says of one key and window, and how that differs from what was published. */
export interface BatchComparison {
  exact: Totals;
  /** Distinct events that no row counts, nor will without a repair. */
  missing: number;
  /** Counted events that wait for their row. */
  pending: number;
  /** Events that two jobs of a lineage both counted, or that a higher revision has ended. */
  overcounted: number;
}

interface RunEvents {
  rows: RunRows;
  recount: Recount;
  onTime: number;
  /** How many of its events an earlier run has too. */
  shared: number;
  /** The others, which a repair leaves it. They are kept only if it has had one. */
  events: BatchEvent[];
}

/** The ledger's events of one key and window. */
export class LedgerCell {
  entries = 0;
  private readonly runs = new Map<number, RunEvents>();
  /** The last run that counted each id. */
  private readonly countedBy = new Map<string, number>();
  /** Distinct counted events. With one run they are its own, and are not added twice. */
  private readonly distinct: Totals;
  private readonly hasDeltas: boolean;
  private readonly beaten: Set<string>;
  private readonly repairedBy = new Map<string, RepairedEvent>();
  private readonly unmatchedCopies: Entry[] = [];
  private readonly tooLate: Entry[] = [];
  private readonly countedTwice: string[] = [];

  constructor(
    private readonly rowsOf: (run: number) => RunRows,
    private readonly runIds: readonly string[],
    private readonly repaired: readonly RepairedEvent[],
    { measures, mode }: WindowConsumer,
    /** With revisions, an event that has an id is judged among all those of its id, and not here. */
    private readonly differences: readonly Difference[] | undefined,
  ) {
    this.distinct = new Totals(measures);
    this.hasDeltas = mode === 'discarding';
    const beaten = differences?.filter(({ state }) => state !== 'lacking') ?? [];
    this.beaten = new Set(beaten.map((one) => likenessOf(one.run_id, one)));
    for (const event of repaired) {
      if (event.outcome !== 'counted' || event.id === null || differences) continue;
      if (this.repairedBy.has(event.id)) this.countedTwice.push(event.id);
      this.repairedBy.set(event.id, event);
    }
  }

  add(entry: Entry): void {
    const [, , run, fate, id, , clockMs] = entry;
    this.entries++;
    if (isTooLate(fate)) return void this.tooLate.push(entry);
    if (this.differences && fate === 'duplicate') return;
    const earlierRun = id === null ? undefined : this.countedBy.get(id);
    if (fate === 'duplicate') return void (earlierRun !== run && this.unmatchedCopies.push(entry));
    const [own, event] = [this.eventsOf(run), eventOf(entry)];
    own.recount.add(event, clockMs);
    if (fate === 'on_time') own.onTime++;
    if (this.differences) {
      if (own.rows.repairs.length > 0) own.events.push(event);
      if (!this.isBeaten(this.runIds[run]!, event)) this.distinct.add(event);
      return;
    }
    const repair = id === null || this.repairedBy.size === 0 ? undefined : this.repairedBy.get(id);
    if (id !== null) {
      this.countedBy.set(id, run);
      // A later job may count what a repair gave to an earlier one. It cannot know.
      if (earlierRun === run || (repair && repair.run_id >= this.runIds[run]!)) {
        this.countedTwice.push(id);
      }
    }
    const isAlone = this.runIds.length === 1;
    if (!isAlone && (earlierRun !== undefined || repair)) return void own.shared++;
    if (own.rows.repairs.length > 0) own.events.push(event);
    if (!isAlone) this.distinct.add(event);
  }

  countedIn(run: number): number {
    return this.runs.get(run)?.recount.totals.events ?? 0;
  }

  /** Whether the ledger has an entry for everything that the rows and the dead letters show. */
  covers(runs: ReadonlyMap<number, RunRows>, letters: readonly LateEvent[]): boolean {
    const diverted = this.tooLate.filter((entry) => entry[3] === 'diverted');
    if (diverted.length < letters.length) return false;
    if (this.unmatchedCopies.some(([, , , , id]) => !this.countedBy.has(id ?? ''))) return false;
    return [...runs].every(
      ([run, { fired, isClosed }]) =>
        (isClosed || fired.length === 0) && this.countedIn(run) === (fired.at(-1)?.events ?? 0),
    );
  }

  /** Runs the checks that need the events. */
  compareWithBatch(
    runs: Iterable<number>,
    letters: readonly LateEvent[],
    fail: Fail,
  ): BatchComparison {
    for (const id of this.countedTwice)
      fail('duplicates', `${JSON.stringify(id)} was counted twice`);
    for (const [, , run, , id] of this.unmatchedCopies) {
      if (id !== null && (this.countedBy.get(id) ?? -1) >= run) continue;
      fail('duplicates', `${JSON.stringify(id)} is a duplicate of nothing that was counted`);
    }
    this.checkDeadLetters(letters, fail);
    const comparison = { exact: this.distinct, missing: 0, pending: 0, overcounted: 0 };
    for (const run of runs) {
      const { rows, recount, shared } = this.eventsOf(run);
      const counted = recount.totals;
      if (this.runIds.length === 1 && !this.differences) comparison.exact = counted.copy();
      else if (rows.repairs.length === 0) comparison.overcounted += shared;
      if (!rows.isClosed) comparison.pending += counted.events - (rows.fired.at(-1)?.events ?? 0);
      this.checkVersions(this.eventsOf(run), fail);
    }
    for (const problem of repairProblems([...this.runs.values()], this.repaired, this.hasDeltas))
      fail('version_values', problem);
    const added = this.repaired.filter(({ outcome }) => outcome === 'counted');
    for (const event of added) if (!this.isBeaten(event.run_id, event)) comparison.exact.add(event);
    for (const difference of this.differences ?? []) {
      if (difference.state === 'surplus') comparison.overcounted++;
      if (difference.state !== 'lacking') continue;
      comparison.exact.add(difference);
      comparison.missing++;
    }
    const taken = new Set([
      ...this.repaired.map((event) => event.input_id),
      ...this.backfilled(letters),
    ]);
    const lacking = new Set<string>();
    // A file fills only an empty window with events that have no id: it replaces those dropped.
    const isRefilled = added.some(({ id, origin }) => id === null && origin === 'backfill');
    for (const entry of this.tooLate) {
      const [, , , fate, id, , , , inputId] = entry;
      if (id === null ? fate === 'dropped' && isRefilled : this.differences) continue;
      if (taken.has(inputId!) || (id !== null && (this.isCounted(id) || lacking.has(id)))) continue;
      if (id !== null) lacking.add(id);
      comparison.exact.add(eventOf(entry));
      comparison.missing++;
    }
    return comparison;
  }

  private filed(): RepairedEvent[] {
    return this.repaired.filter(
      ({ origin, outcome }) => origin === 'backfill' && outcome === 'counted',
    );
  }

  /** The dead letters without an id that a repair had already added from a file. */
  private backfilled(letters: readonly LateEvent[]): string[] {
    const spare = new Map<string, number>();
    const likeness = (event: LateEvent | RepairedEvent) =>
      `${event.event_time} ${event.measure_values}`;
    const count = (event: LateEvent | RepairedEvent, change: number) => {
      const left = (spare.get(likeness(event)) ?? 0) + change;
      spare.set(likeness(event), left);
      return left;
    };
    for (const event of this.filed()) if (event.id === null) count(event, 1);
    if (spare.size === 0) return [];
    for (const event of this.repaired) if (event.outcome === 'duplicate') count(event, -1);
    const waiting = letters.filter(({ id, repaired }) => id === null && !repaired);
    return waiting.filter((letter) => count(letter, -1) >= 0).map(({ input_id }) => input_id);
  }

  private isBeaten(runId: string, event: BatchEvent): boolean {
    return this.beaten.size > 0 && this.beaten.has(likenessOf(runId, event));
  }

  private isCounted(id: string): boolean {
    return this.countedBy.has(id) || this.repairedBy.has(id);
  }

  private checkVersions({ rows, recount, onTime }: RunEvents, fail: Fail): void {
    recount.finish();
    const first = rows.fired.find(({ row }) => row.timing === 'ON_TIME');
    if (rows.facts.isDirect && first && first.events !== onTime) {
      recount.problems.push(`the on-time row counts ${first.events}, and ${onTime} were on time`);
    }
    for (const problem of recount.problems) fail('version_values', problem);
  }

  private checkDeadLetters(letters: readonly LateEvent[], fail: Fail): void {
    if (letters.length === 0 && this.tooLate.length === 0 && this.repaired.length === 0) return;
    const diverted = this.tooLate.filter((entry) => entry[3] === 'diverted');
    const entries = new Map(diverted.map((entry) => [entry[8]!, entry]));
    const kept = new Set(letters.map((letter) => letter.input_id));
    for (const inputId of entries.keys()) {
      if (!kept.has(inputId)) fail('dead_letters', `${inputId} was diverted, and is not kept`);
    }
    const repairs = this.repaired.filter(({ origin }) => origin === 'diverted');
    for (const { input_id, id, measure_values } of [...letters, ...repairs]) {
      const entry = entries.get(input_id);
      if (entry?.[4] === id && entry[5] === measure_values) continue;
      fail('dead_letters', `${input_id} is ${entry ? 'different' : 'not diverted'} in the ledger`);
    }
    const filedTimes = new Set(this.filed().map(({ event_time }) => event_time));
    for (const { outcome, id, input_id, event_time } of this.repaired) {
      if (outcome !== 'duplicate' || filedTimes.has(event_time)) continue;
      if (id !== null && (this.differences || this.isCounted(id))) continue;
      fail('duplicates', `a repair took ${input_id} for a duplicate, and it has no original`);
    }
  }

  private eventsOf(run: number): RunEvents {
    let events = this.runs.get(run);
    if (!events) {
      const rows = this.rowsOf(run);
      const recount = new Recount(rows, rows.facts.isDirect, this.hasDeltas);
      this.runs.set(run, (events = { rows, recount, onTime: 0, shared: 0, events: [] }));
    }
    return events;
  }
}
