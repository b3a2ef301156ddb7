import type { WindowConsumer } from '../../contract/contract.js';
import type { Row } from '../../store/relation.js';
import type { Lineage } from '../history/lineage.js';
import { byRunAndVersion, distinctRepaired } from '../history/tables.js';
import type { LateEvent, RepairedEvent, Version } from '../history/tables.js';
import type { Span } from './calendar.js';
import type { Findings } from './findings.js';
import { InputCell } from './input-cell.js';
import { LedgerCell, type BatchComparison } from './ledger-cell.js';
import type { LedgerScan } from './ledger-scan.js';
import type { Difference } from './revision-rules.js';
import { RunRows, type Fail, type Published } from './run-rows.js';
import { difference, eventCountOf, figuresOf, mergedFigures, type Figures } from './totals.js';

export interface CellContext {
  consumer: WindowConsumer;
  lineage: Lineage;
  runIds: string[];
  scan: LedgerScan;
  findings: Findings;
  windowOf: (timeMs: number) => Span;
  isRevised: boolean;
  /** `ordered`: one run read these files, in this order. */
  input: 'none' | 'ordered' | 'unordered';
}

/** What the store holds of a key and window, apart from the ledger. */
export interface Stored {
  versions: Version[];
  letters: LateEvent[];
  repaired: RepairedEvent[];
  results: Row[];
  differences: Difference[];
}

export interface CellOutcome extends BatchComparison {
  firstPane: Figures;
  /** The events in the runs' own rows, before any repair. */
  fired: number;
  published: Figures;
  isClosed: boolean;
}

/** Audits one key and window. */
export class CellAudit {
  readonly ledger: LedgerCell;
  readonly input: InputCell | undefined;
  private readonly runs = new Map<number, RunRows>();
  private readonly repaired: RepairedEvent[];
  private readonly hasDeltas: boolean;
  private readonly fail: Fail;

  constructor(
    private readonly context: CellContext,
    readonly window: Span,
    readonly key: string,
    private readonly stored: Stored,
  ) {
    const { runIds, findings, consumer, input } = context;
    const place = { key, window_start: window[0], window_end: window[1] };
    this.fail = (check, message) => findings.fail(check, message, place);
    this.hasDeltas = consumer.mode === 'discarding';
    this.repaired = distinctRepaired(stored.repaired);
    for (const row of stored.versions.sort(byRunAndVersion)) {
      if (row.window_start !== window[0] || row.window_end !== window[1]) {
        this.fail('one_window', `version ${row.version} has bounds that are no window's`);
      }
      if (runIds.includes(row.run_id)) this.rowsOf(runIds.indexOf(row.run_id)).add(row);
      else this.fail('version_order', `version ${row.version} is of an unknown run, ${row.run_id}`);
    }
    this.ledger = new LedgerCell(
      (run) => this.rowsOf(run),
      runIds,
      this.repaired,
      consumer,
      context.isRevised ? stored.differences : undefined,
    );
    if (input === 'none') return;
    this.input = new InputCell(
      consumer.measures,
      input === 'ordered' ? this.rowsOf(0) : undefined,
      this.hasDeltas,
    );
  }

  /** Call it after the last event. `open`: the window has not ended. `uncovered`: no evidence. */
  finish(): CellOutcome | 'open' | 'uncovered' {
    const { consumer, lineage, scan, findings } = this.context;
    const { fail, stored } = this;
    const runs = [...this.runs.values()];
    const merged = (pick: (rows: RunRows) => Published | undefined) =>
      mergedFigures(runs.map(pick), consumer.measures);
    const published = merged((rows) => rows.newest);
    const active = [...this.runs].filter(
      ([run, rows]) => rows.fired.length > 0 || this.ledger.countedIn(run) > 0,
    );
    for (const rows of runs) rows.checkOrder(fail);
    for (const [, rows] of active) this.checkClosing(rows);
    this.checkResults(published);

    const isKnownClosed = lineage.health?.state === 'finished' || this.tooLate().length > 0;
    const hasEvidence = active.length > 0 || this.ledger.entries > 0 || this.repaired.length > 0;
    const isClosed = (hasEvidence || isKnownClosed) && active.every(([, rows]) => rows.isClosed);
    const mayLackEntries = this.window[0] <= scan.holesThroughMs;
    const isCovered = !mayLackEntries || this.ledger.covers(this.runs, stored.letters);
    let comparison = isCovered ? this.fromLedger(eventCountOf(published)) : undefined;
    if (this.input && !mayLackEntries) this.checkInput(this.input, comparison!);
    // The input cannot say which revisions a stream had counted.
    else if (this.input && !this.context.isRevised)
      comparison = this.fromInput(this.input, published, isClosed);
    if (!comparison) return 'uncovered';
    findings.apply('version_values', 'missing_events');
    const hasEnded =
      isClosed || active.some(([, { fired }]) => fired.some(({ row }) => row.timing !== 'EARLY'));
    if (!hasEnded) return 'open';
    const firstPane = merged(({ fired }) => fired.find(({ row }) => row.timing === 'ON_TIME'));
    const fired = eventCountOf(merged((rows) => rows.fired.at(-1)));
    return { ...comparison, firstPane, fired, published, isClosed };
  }

  private fromLedger(published: number): BatchComparison {
    const { fail, runs, stored } = this;
    const comparison = this.ledger.compareWithBatch([...runs.keys()], stored.letters, fail);
    const { exact, missing, pending, overcounted } = comparison;
    if (exact.events - published !== missing + pending - overcounted) {
      const message = `a batch counts ${exact.events} and ${published} are published`;
      fail('missing_events', `${message}, but the ledger shows ${missing} missing`);
    }
    this.context.findings.apply('duplicates', 'dead_letters');
    return comparison;
  }

  private checkInput(input: InputCell, { exact }: BatchComparison): void {
    this.context.findings.apply('input');
    const measures = this.commonMeasures();
    const repaired = this.repaired.filter(({ id }) => id === null || !this.context.isRevised);
    const expected = input.withRepairs(repaired).figures(measures);
    const problem = difference(exact.figures(measures), expected, false);
    if (problem) this.fail('input', `by the ledger ${problem} by the input`);
  }

  private fromInput(input: InputCell, published: Figures, isClosed: boolean): BatchComparison {
    const drops = [...this.context.lineage.facts.values()].some((run) =>
      run.tooLateFates.has('dropped'),
    );
    const state = { published: eventCountOf(published), isClosed };
    const letters = drops ? undefined : this.stored.letters;
    const comparison = input.compareWithBatch(state, letters, this.repaired, this.fail);
    if (comparison.exact.events === state.published && state.published > 0) {
      const expected = comparison.exact.figures(this.commonMeasures());
      const shared = new Map([...expected].filter(([column]) => published.has(column)));
      const problem = difference(published, shared, this.hasDeltas);
      if (problem) this.fail('version_values', `in the newest version, ${problem}`);
    }
    return comparison;
  }

  private checkClosing(rows: RunRows): void {
    const { scan, lineage } = this.context;
    const { runId, isDirect, mostLatenessMs } = rows.facts;
    const endMs = this.window[1];
    const crossings = scan.crossingsOf(runId)!;
    const { state, watermark } = lineage.health ?? {};
    const isNewest = runId === this.context.runIds.at(-1);
    const isDue =
      (isNewest && state === 'finished') ||
      crossings.crossingOf(endMs + mostLatenessMs).firstAfterMs < Infinity ||
      (isNewest &&
        lineage.settledThroughMs === Infinity &&
        (watermark ?? -Infinity) >= endMs + mostLatenessMs) ||
      this.tooLate().some((letter) => letter.run_id === runId);
    rows.checkFinal(isDue, this.fail);
    if (isDirect) rows.checkTiming(crossings, endMs, this.fail);
  }

  private checkResults(published: Figures): void {
    const { results, versions } = this.stored;
    if (results.length !== Math.min(versions.length, 1)) {
      return this.fail('results_view', `the view has ${results.length} rows for it`);
    }
    if (!results[0]) return;
    const shown = figuresOf(results[0], this.context.consumer.measures);
    const problem = difference(shown, published, this.hasDeltas);
    if (problem) this.fail('results_view', `in the view, ${problem}`);
  }

  /** Each shows that the window has expired. */
  private tooLate(): LateEvent[] {
    return this.stored.letters.filter(({ reason }) => reason === 'too_late');
  }

  /** The measures that every run filled in this window. */
  private commonMeasures() {
    const { consumer, lineage } = this.context;
    const lists = [...lineage.facts.values()].map((run) => run.measuresOf(this.window[0]));
    return consumer.measures.filter(({ name }) =>
      lists.every((list) => list.some((one) => one.name === name)),
    );
  }

  private rowsOf(run: number): RunRows {
    if (!this.runs.has(run)) {
      const facts = this.context.lineage.facts.get(this.context.runIds[run]!)!;
      this.runs.set(run, new RunRows(facts, facts.measuresOf(this.window[0]), this.hasDeltas));
    }
    return this.runs.get(run)!;
  }
}
