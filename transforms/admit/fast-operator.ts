import { Admission, type Admissible } from '../../model/time/admission.js';
import type { DirectOperator, DirectParts } from '../../runners/direct/operator.js';
import { jsonOf, putJson, savedTime } from '../../runners/direct/state.js';
import type { StateEntry, StateWriter } from '../../runners/direct/state.js';
import type { Timeline, TimeListener } from '../../runners/direct/timeline.js';
import { EmittingOperator } from '../../runners/dofn-operator.js';
import type { Emit } from '../../runners/dofn.js';
import { decodeJson } from '../../runners/graph.js';
import type { Link } from '../../runners/step-context.js';
import type { AdmitOptions, Admitted } from './options.js';

type Emitters = { [Tag in keyof Admitted<Admissible>]: Emit<Admitted<Admissible>[Tag]> };

/** The whole of `admit` on the direct runner, where the watermark can simply be read. */
export class FastAdmitOperator extends EmittingOperator implements DirectOperator, TimeListener {
  private readonly shiftMs: number;
  private readonly admission: Admission;
  private readonly emit = this.context.emit as Emitters;
  private readonly timeline: Timeline;
  private readonly savedAndExpired: number[] = [];

  constructor(parts: DirectParts) {
    super(parts);
    const options = decodeJson<Required<AdmitOptions>>(parts.step.spec!.payload);
    this.shiftMs = options.shiftMs;
    this.admission = new Admission(options, (endMs, ids) => {
      if (ids.savedBytes > 0) this.savedAndExpired.push(endMs);
    });
    this.timeline = parts.host.clockOf(parts.transformId).listen(this);
  }

  readonly take: Link = (value, current) => {
    const { timeline, emit, shiftMs } = this;
    const event = value as Admissible;
    const verdict = this.admission.judge(event, timeline.watermarkMs - shiftMs, timeline.clockMs);
    if (timeline.owner) verdict.heldBy = timeline.owner.holder();
    this.context.setCurrent(current);
    emit.verdicts(verdict);
    if (verdict.outcome === 'counted') {
      emit.admitted({ key: event.key, value: event }, event.timeMs + shiftMs);
    } else if (verdict.outcome === 'too_late') {
      timeline.owner?.noteTooLate();
      emit.tooLate(verdict);
    }
  };

  onWatermark(watermarkMs: number): void {
    this.admission.expire(watermarkMs - this.shiftMs);
  }

  override finishBundle(): Promise<void> {
    this.onWatermark(this.timeline.lastWatermarkMs);
    return this.context.settled();
  }

  save(writer: StateWriter): void {
    putJson(writer, 'closedThrough', savedTime(this.admission.closedThroughMs));
    for (const endMs of this.savedAndExpired.splice(0)) writer.drop(String(endMs));
    for (const [endMs, ids] of this.admission.ids) {
      const name = String(ids.savedBytes);
      const unsaved = ids.takeUnsaved();
      if (unsaved.length > 0) writer.put(String(endMs), name, unsaved);
    }
  }

  restore(entries: Iterable<StateEntry>): void {
    for (const entry of entries) {
      if (entry.group === '') this.admission.closedThroughMs = Number(jsonOf(entry));
      else this.admission.idsOf(Number(entry.group)).load(entry.value as Uint8Array);
    }
  }

  catchUp(): void {
    this.onWatermark(this.timeline.watermarkMs);
  }
}
