import { isClosing } from '../../model/labels.js';
import type { Measure } from '../../model/measures/measures.js';
import type { RunFacts } from '../history/lineage.js';
import type { Version } from '../history/tables.js';
import { isoTime, type CheckName } from './findings.js';
import { eventCountOf, figuresOf, type Figures } from './totals.js';
import type { WatermarkCrossings } from './watermark-crossings.js';

export type Fail = (check: CheckName, message: string) => void;

/** A row, with the totals that it gives a reader in either mode. */
export interface Published {
  row: Version;
  figures: Figures;
  events: number;
}

const STATUSES_OF: Record<string, string[] | undefined> = {
  EARLY: ['provisional'],
  ON_TIME: ['revisable', 'final', 'partial'],
  LATE: ['revisable', 'final', 'partial'],
  CLOSE: ['final', 'partial'],
  REPAIR: ['corrected'],
};

/** A timing may follow only itself and those before it. */
const STAGES = Object.keys(STATUSES_OF);

/** One run's rows for a key and window, and the checks that need no events. */
export class RunRows {
  readonly fired: Published[] = [];
  readonly repairs: Published[] = [];
  private readonly all: Published[] = [];

  constructor(
    readonly facts: RunFacts,
    readonly measures: Measure[],
    private readonly hasDeltas: boolean,
  ) {}

  get newest(): Published | undefined {
    return this.all.at(-1);
  }

  get isClosed(): boolean {
    return this.fired.some(({ row }) => isClosing(row.status));
  }

  /** Takes the rows in order of version. */
  add(row: Version): void {
    const before = this.hasDeltas ? (this.newest?.figures ?? new Map<string, null>()) : undefined;
    const figures = figuresOf(row, this.measures, before);
    const published = { row, figures, events: eventCountOf(figures) };
    this.all.push(published);
    (row.timing === 'REPAIR' ? this.repairs : this.fired).push(published);
  }

  checkOrder(fail: Fail): void {
    this.all.forEach(({ row: { version, timing, status }, events }, index) => {
      const before = this.all[index - 1];
      const expected = (before?.row.version ?? 0) + 1;
      const stage = STAGES.indexOf(timing);
      const stageBefore = STAGES.indexOf(before?.row.timing ?? '');
      if (version !== expected) fail('version_order', `version ${expected} is missing`);
      if (!STATUSES_OF[timing]?.includes(status)) {
        fail('version_order', `version ${version} is ${timing}, so it cannot be ${status}`);
      } else if (stage < stageBefore || (stage === 1 && stageBefore === 1)) {
        fail('version_order', `version ${version} is ${timing}, after a ${before?.row.timing} row`);
      } else if (timing !== 'REPAIR' && events < (before?.events ?? 0)) {
        fail('version_order', `version ${version} counts fewer events than the one before`);
      }
    });
  }

  checkFinal(isDue: boolean, fail: Fail): void {
    const closing = this.fired.filter(({ row }) => isClosing(row.status));
    if (closing.length > 1) fail('one_final_row', `it has ${closing.length} final rows`);
    else if (closing.length === 1 && closing[0] !== this.fired.at(-1)) {
      fail(
        'one_final_row',
        `the run wrote again after its final version ${closing[0]!.row.version}`,
      );
    } else if (closing.length === 0 && isDue)
      fail('one_final_row', 'it has expired with no final row');
  }

  /** Each row's clock must lie between the moments at which the watermark passed its end and expiry. */
  checkTiming(crossings: WatermarkCrossings, endMs: number, fail: Fail): void {
    const ended = crossings.crossingOf(endMs);
    const mayExpire = crossings.crossingOf(endMs + this.facts.leastLatenessMs);
    const expired = crossings.crossingOf(endMs + this.facts.mostLatenessMs);
    for (const { row } of this.fired) {
      const { emitted_at: clockMs, timing, status } = row;
      if (clockMs === null || status === 'partial') continue;
      const came = () => `version ${row.version} (${timing}) came at ${isoTime(clockMs)}`;
      const say = (problem: string) => fail('pane_timing', `${came()}, ${problem}`);
      if (timing !== 'EARLY' && clockMs < ended.lastBeforeMs) say("before the window's end");
      else if (status === 'final' && clockMs < mayExpire.lastBeforeMs)
        say('final before its expiry');
      else if (clockMs > expired.firstAfterMs) say('after the window had expired');
      else if ((timing === 'EARLY' || timing === 'ON_TIME') && clockMs > ended.firstAfterMs) {
        say("after the watermark had passed the window's end");
      }
    }
  }
}
