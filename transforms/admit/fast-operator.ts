import TinyQueue from 'tinyqueue';
import { routeOf } from '../../model/fates.js';
import { IdSet } from '../../model/time/id-set.js';
import { windowFinder, type Bounds } from '../../model/time/windows.js';
import type { Link } from '../../runners/direct/link.js';
import type { DirectOperator, OperatorParts } from '../../runners/direct/operator.js';
import { jsonOf, putJson, savedTime } from '../../runners/direct/state.js';
import type { StateEntry, StateWriter } from '../../runners/direct/state.js';
import type { Timeline, TimeListener } from '../../runners/direct/timeline.js';
import type { Emit } from '../../runners/dofn.js';
import { decodeJson } from '../../runners/graph.js';
import type { WindowedValue } from '../../runners/sdk.js';
import { StepContext } from '../../runners/step-context.js';
import type { Admissible, AdmitOptions, Admitted, Verdict } from './verdict.js';

type Emitters = { [Tag in keyof Admitted<Admissible>]: Emit<Admitted<Admissible>[Tag]> };

/** `admit` on the direct runner, where the watermark can simply be read. */
export class FastAdmitOperator implements DirectOperator, TimeListener {
  readonly transformId: string;
  private readonly options: Required<AdmitOptions>;
  private readonly context: StepContext;
  private readonly emit: Emitters;
  private readonly timeline: Timeline;
  private readonly findWindow: (timeMs: number) => Bounds;
  /** The ids counted in each window, by its end, until it expires. */
  private readonly ids = new Map<number, IdSet>();
  private readonly ends = new TinyQueue<number>();
  private latest: { window: Bounds; ids: IdSet } | undefined;
  private spare: IdSet | undefined;
  private readonly savedAndExpired: number[] = [];
  /** Windows that end by this time are final, even if the allowed lateness has since grown. */
  private closedThroughMs = -Infinity;

  constructor({ transformId, step, context, host }: OperatorParts) {
    this.transformId = transformId;
    this.options = decodeJson(step.spec!.payload);
    this.findWindow = windowFinder(this.options.window);
    this.context = new StepContext(transformId, step, context);
    this.emit = this.context.emit as Emitters;
    this.timeline = host.clockOf(transformId);
    this.timeline.listen(this);
  }

  async startBundle(): Promise<void> {}

  process(element: WindowedValue<unknown>): null {
    this.take(element.value, element);
    return null;
  }

  readonly take: Link = (value, like) => {
    const { timeline, emit } = this;
    const { allowedLatenessMs, shiftMs } = this.options;
    const event = value as Admissible;
    const window = this.findWindow(event.timeMs);
    const watermarkMs = timeline.watermarkMs - shiftMs;
    const route =
      window.endMs <= this.closedThroughMs
        ? 'late_correction_queue'
        : routeOf(watermarkMs, window.endMs, allowedLatenessMs);
    const isTooLate = route === 'late_correction_queue';
    const verdict: Verdict<Admissible> = {
      event,
      outcome: isTooLate ? 'too_late' : this.isNew(event, window) ? 'counted' : 'duplicate',
      route,
      window,
      clockMs: timeline.clockMs,
      watermarkMs: Number.isFinite(watermarkMs) ? watermarkMs : null,
      heldBy: timeline.owner ? timeline.owner.holder() : null,
    };
    this.context.follow(like);
    emit.verdicts(verdict);
    if (verdict.outcome === 'counted') {
      emit.admitted({ key: event.key, value: event }, event.timeMs + shiftMs);
    } else if (isTooLate) {
      timeline.owner?.noteTooLate();
      emit.tooLate(verdict);
    }
  };

  onWatermark(watermarkMs: number): void {
    const closedMs = watermarkMs - this.options.shiftMs - this.options.allowedLatenessMs;
    if (closedMs > this.closedThroughMs) this.closedThroughMs = closedMs;
    while (this.ends.length > 0 && this.ends.peek()! <= closedMs) {
      const endMs = this.ends.pop()!;
      const ids = this.ids.get(endMs)!;
      if (ids.savedBytes > 0) this.savedAndExpired.push(endMs);
      this.spare = ids.recycle() ? ids : undefined;
      this.ids.delete(endMs);
    }
  }

  finishBundle(): Promise<void> {
    this.onWatermark(this.timeline.lastWatermarkMs);
    return this.context.settled();
  }

  save(writer: StateWriter): void {
    putJson(writer, 'closedThrough', savedTime(this.closedThroughMs));
    for (const endMs of this.savedAndExpired.splice(0)) writer.drop(String(endMs));
    for (const [endMs, ids] of this.ids) {
      const name = String(ids.savedBytes);
      const unsaved = ids.takeUnsaved();
      if (unsaved.length > 0) writer.put(String(endMs), name, unsaved);
    }
  }

  restore(entries: Iterable<StateEntry>): void {
    for (const entry of entries) {
      if (entry.group === '') this.closedThroughMs = Number(jsonOf(entry));
      else this.idsOf(Number(entry.group)).load(entry.value as Uint8Array);
    }
  }

  catchUp(): void {
    this.onWatermark(this.timeline.watermarkMs);
  }

  private isNew({ key, id }: Admissible, window: Bounds): boolean {
    if (id == null || !this.options.removeDuplicates) return true;
    if (this.latest?.window !== window) this.latest = { window, ids: this.idsOf(window.endMs) };
    return this.latest.ids.add(key, id);
  }

  private idsOf(endMs: number): IdSet {
    let ids = this.ids.get(endMs);
    if (!ids) {
      this.ids.set(endMs, (ids = this.spare ?? new IdSet()));
      this.spare = undefined;
      this.ends.push(endMs);
    }
    return ids;
  }
}
