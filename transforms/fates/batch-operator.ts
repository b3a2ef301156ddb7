import { nameAt, NO_CODE } from '../../formats/dictionary.js';
import { orNull } from '../../formats/events/event.js';
import { Projection } from '../../formats/events/projection.js';
import type { Selection } from '../../formats/events/selector.js';
import { eventAt } from '../../formats/events/single-events.js';
import { textAt, viewOf } from '../../formats/spans.js';
import { decimalsAt } from '../../model/decimal-column.js';
import type { EventPlace } from '../../model/measures/kind.js';
import { revisionIn, SET } from '../../model/revisions.js';
import type { Route } from '../../model/time/expiry.js';
import type { Utf8 } from '../../model/time/id-set.js';
import type { Bounds } from '../../model/time/windows.js';
import type { DirectParts } from '../../runners/direct/operator.js';
import type { Emit } from '../../runners/dofn.js';
import { decodeJson } from '../../runners/graph.js';
import type { Link } from '../../runners/step-context.js';
import { AdmissionOperator } from '../admit/admission-operator.js';
import type { DecideConfig } from './expansion.js';
import { Findings } from './findings.js';
import { consumerEventAt, fateOf, type Decided, type Judged } from './outcome.js';
import { RowGroups } from './row-groups.js';

/**
 * Decides a batch's fates on the direct runner. An event that can fire nothing, since its window
 * has not ended, waits until some window ends or expires, or the batch does. Those that have waited
 * go on together, one element for each key and window.
 */
export class DecideOperator extends AdmissionOperator {
  private readonly config: DecideConfig;
  private readonly projection: Projection;
  private readonly emit = this.context.emit as { [Tag in keyof Decided]: Emit<Decided[Tag]> };
  /** Of the batch in hand, and of its event in hand. */
  private findings!: Findings;
  private keys: (string | Utf8)[] = [];
  private readonly id: Utf8 = { view: viewOf(Buffer.alloc(0)), start: 0, end: 0 };

  private waiting: number[] = [];
  /** The last of them, if the watermark that it causes is yet to come. */
  private isLastInHand = false;
  /** An event of this time or later may wait, until the watermark reaches `dueMs`. */
  private waitsFromMs = Infinity;
  private dueMs = -Infinity;

  constructor(parts: DirectParts) {
    const config = decodeJson<DecideConfig>(parts.step.spec!.payload);
    super(parts, config.settings);
    this.config = config;
    this.projection = new Projection(config.contract);
  }

  readonly take: Link = (value, current) => {
    const selection = value as Selection;
    this.context.setCurrent(current);
    this.findings = new Findings(selection);
    this.keys = inBytes(selection.keys.names);
    this.id.view = viewOf(selection.events.bytes);
    this.context.inTurn(selection.events.length, this.decide);
    this.release();
    this.emit.fates(this.findings.finish(this.config, this.projection));
  };

  override onWatermark(shiftedMs: number): void {
    const watermarkMs = shiftedMs - this.shiftMs;
    if (watermarkMs >= this.dueMs && this.config.firesOnlyOnceEnded) {
      this.release();
      const isFinite = Number.isFinite(watermarkMs);
      this.waitsFromMs = isFinite ? this.admission.findWindow(watermarkMs).startMs : Infinity;
      this.dueMs = isFinite ? this.admission.nextDeadlineAfter(watermarkMs) : -Infinity;
    }
    super.onWatermark(shiftedMs);
  }

  onSettled(): void {
    this.isLastInHand = false;
  }

  private readonly decide = (row: number): void => {
    const { findings, timeline } = this;
    const { keys, passedOver, events } = findings.selection;
    if (timeline.clockMs > -Infinity) findings.clocksMs[row] = timeline.clockMs;
    if (keys.codes[row] === NO_CODE && (passedOver?.codes[row] ?? NO_CODE) === NO_CODE)
      return findings.skip(row);
    const watermarkMs = timeline.watermarkMs - this.shiftMs;
    if (Number.isFinite(watermarkMs)) findings.watermarksMs[row] = watermarkMs;
    if (findings.holders) findings.holders[row] = timeline.owner?.holder() ?? null;
    if (events.timesMs[row]! < this.waitsFromMs) return this.decideNow(row);
    this.waiting.push(row);
    this.isLastInHand = true;
  };

  private decideNow(row: number): void {
    const { admission, timeline, shiftMs } = this;
    const { events, keys, values } = this.findings.selection;
    const timeMs = events.timesMs[row]!;
    const window = admission.findWindow(timeMs);
    const route = admission.routeOf(window, timeline.watermarkMs - shiftMs);
    const outcome = this.judge(row, window, route);
    if (outcome === 'counted') {
      const value = { timeMs, id: this.placeAt(row).id, values: decimalsAt(values, row) };
      this.emit.counted({ key: keys.names[keys.codes[row]!]!, value }, timeMs + shiftMs);
    } else if (outcome === 'too_late') {
      timeline.owner?.noteTooLate();
      if (this.config.divertsTooLate) this.divert(row, outcome, window, route);
    }
  }

  /** The steps below see the state between the same two events as if none had waited. */
  private release(): void {
    if (this.waiting.length === 0) return;
    const inHand = this.isLastInHand ? this.waiting.splice(-1) : [];
    this.decideTogether(this.waiting);
    this.waiting = [];
    this.timeline.settle();
    this.decideTogether(inHand);
  }

  private decideTogether(rows: readonly number[]): void {
    const { events, keys, values: columns } = this.findings.selection;
    const groups = new RowGroups(keys);
    for (const row of rows) {
      const window = this.admission.findWindow(events.timesMs[row]!);
      if (this.judge(row, window, 'provisional_window') === 'counted')
        groups.add(window.endMs, row);
    }
    for (const own of groups.all) {
      const [key, timeMs] = [keys.names[keys.codes[own[0]!]!]!, events.timesMs[own[0]!]!];
      this.emit.counted(
        { key, value: { columns, rows: own, placeAt: this.placeAt } },
        timeMs + this.shiftMs,
      );
    }
  }

  private readonly placeAt = (row: number): EventPlace => {
    const { timesMs, bytes, ids } = this.findings.selection.events;
    return { timeMs: timesMs[row]!, id: textAt(bytes, ids, row) };
  };

  private judge(row: number, window: Bounds, route: Route) {
    const { id, findings } = this;
    const { events, keys, passedOver } = findings.selection;
    id.start = events.ids[2 * row]!;
    id.end = events.ids[2 * row + 1]!;
    const given = id.start === 0 ? null : id;
    if (passedOver) return this.judgeRevision(row, window, route, given);
    const outcome = this.admission.outcomeOf(route, window, this.keys[keys.codes[row]!]!, given);
    findings.note(row, window, route, fateOf(outcome, this.config));
    return outcome;
  }

  private judgeRevision(row: number, window: Bounds, route: Route, id: Utf8 | null) {
    const { findings } = this;
    const { keys, passedOver, values } = findings.selection;
    const revision = revisionIn(decimalsAt(values, row));
    const outcome = this.admission.outcomeOfRevision(route, window, id, revision);
    if (outcome === 'filtered') return void findings.skip(row);
    // It is this consumer's after all, so the ledger may learn its key.
    if (revision.isFiltered)
      keys.codes[row] = (keys.names as string[]).push(nameAt(passedOver!, row)!) - 1;
    findings.note(row, window, route, fateOf(outcome, this.config));
    if (outcome !== 'amendment') return outcome;
    values.at(-1)!.small[row] = SET;
    this.divert(row, outcome, window, route);
    return outcome;
  }

  private divert(row: number, outcome: Judged['outcome'], window: Bounds, route: Route): void {
    const { selection, clocksMs, watermarksMs, holders } = this.findings;
    const parsed = eventAt(selection.events, row, this.projection);
    this.emit.diverted({
      event: consumerEventAt(selection, row, parsed, true),
      outcome,
      route,
      window,
      clockMs: clocksMs[row]!,
      watermarkMs: orNull(watermarksMs[row]!),
      heldBy: holders?.[row] ?? null,
    });
  }
}

/** The ids' set copies bytes faster than characters, if they are ASCII. */
function inBytes(names: readonly string[]): (string | Utf8)[] {
  const joined = names.join('');
  const view = viewOf(Buffer.from(joined));
  if (view.byteLength > joined.length) return [...names];
  let end = 0;
  return names.map((name) => ({ view, start: end, end: (end += name.length) }));
}
