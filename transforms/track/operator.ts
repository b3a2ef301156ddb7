import type { WatermarkPolicy } from '../../contract/contract.js';
import { LimitError } from '../../contract/errors.js';
import { WatermarkTracker, type Partition } from '../../model/time/watermark-tracker.js';
import type { Link } from '../../runners/direct/link.js';
import type { DirectOperator, OperatorParts } from '../../runners/direct/operator.js';
import type { BacklogHold, TimeSignal } from '../../runners/direct/signals.js';
import { jsonOf, putJson, savedTime } from '../../runners/direct/state.js';
import type { StateEntry, StateWriter } from '../../runners/direct/state.js';
import type { Timeline, TimeListener, WatermarkOwner } from '../../runners/direct/timeline.js';
import type { Emit } from '../../runners/dofn.js';
import { decodeJson } from '../../runners/graph.js';
import type { WindowedValue } from '../../runners/sdk.js';
import { StepContext } from '../../runners/step-context.js';
import { PartitionSaver, savedPartition } from './saved-partitions.js';

/** What `trackWatermark` needs of an element. */
export interface Timed {
  /** Null: the element moves nothing. */
  timeMs: number | null;
  /** Default: the element's own time. */
  arrivalMs?: number | null;
  partition?: string;
}

export interface TrackConfig {
  policy: WatermarkPolicy;
  isScripted: boolean;
  endsAtProgress: boolean;
  shiftMs: number;
  /** Set in Latemark's own graph, where `admit` stamps the elements and some are for others. */
  consumer?: string;
}

/** An event time that moved the watermark, and the events found too late while it stood there. */
export interface Leap {
  timeMs: number;
  tooLate: number;
}

export interface TrackReport {
  clockMs: number;
  watermarkMs: number;
  /** Every window that holds an event starts at or before this. */
  largestTimeMs: number;
  holder: Partition | undefined;
  partitions: ReadonlyMap<string, Partition>;
  worstLeap: Leap;
}

/** Moves a consumer's clock and watermark around each element, in the order that the rules give. */
export class TrackOperator implements DirectOperator, TimeListener, WatermarkOwner {
  readonly transformId: string;
  private readonly config: TrackConfig;
  private readonly tracker: WatermarkTracker;
  private readonly above: Timeline;
  private readonly below: Timeline;
  private readonly context: StepContext;
  private readonly emit: Emit<unknown>;
  private hold: BacklogHold = 'nothing';
  private partitionInHand = '';
  private largestTimeMs = -Infinity;
  /** Null when the clock, and not an event's time, last moved the watermark. */
  private leap: Leap | null = null;
  private worstLeap: Leap = { timeMs: 0, tooLate: 0 };
  private readonly partitionSaver = new PartitionSaver();

  constructor(private readonly parts: OperatorParts) {
    const { transformId, step, context, host } = parts;
    this.transformId = transformId;
    this.config = decodeJson(step.spec!.payload);
    this.tracker = new WatermarkTracker(this.config.policy);
    this.context = new StepContext(transformId, step, context);
    this.emit = this.context.emit.main!;
    this.below = host.timelineBelow(transformId);
    this.below.owner = this;
    this.above = host.clockOf(transformId);
    this.above.listen(this);
  }

  async startBundle(): Promise<void> {}

  process(element: WindowedValue<unknown>): null {
    this.take(element.value, element);
    return null;
  }

  readonly take: Link = (value, like) => {
    const { timeMs, arrivalMs, partition = '', onlyFor } = value as Timed & { onlyFor?: string };
    if (onlyFor !== undefined && onlyFor !== this.config.consumer) return;
    this.context.follow(like);
    if (timeMs === null) return this.emit(value);
    const { tracker } = this;
    this.moveClock(arrivalMs ?? timeMs);
    if (this.hold === 'nothing') tracker.markIdle();
    if (this.moveWatermark()) this.leap = null;

    this.partitionInHand = partition;
    this.emit(value, this.config.consumer === undefined ? timeMs : undefined);

    tracker.observe(partition, timeMs);
    if (timeMs > this.largestTimeMs) this.largestTimeMs = timeMs;
    if (this.moveWatermark()) this.leap = { timeMs, tooLate: 0 };
    this.below.settle();
    if (tracker.partitions.size > this.parts.host.limits.maxPartitions) throw this.flood();
  };

  onSignal(signal: TimeSignal): void {
    if (signal.kind === 'backlog') this.hold = signal.holds;
    if (signal.kind === 'watermark') {
      this.tracker.largestProgressMs = Math.max(this.tracker.largestProgressMs, signal.progressMs);
      this.below.moveWatermark(signal.progressMs - this.config.policy.delayMs);
    }
    if (signal.kind !== 'quiet') return;
    const { clockMs = -Infinity, readThroughMs } = signal;
    // Before the first element, a silence cannot be told from a backlog that is slow to start.
    const isProof = readThroughMs === undefined || this.tracker.clockMs > -Infinity;
    if (isProof) this.tracker.moveClock(readThroughMs ?? clockMs);
    this.below.moveClock(clockMs);
    if (this.hold !== 'watermark') this.tracker.markIdle();
    if (this.moveWatermark()) this.leap = null;
  }

  holder(): string | null {
    return this.config.isScripted ? null : (this.tracker.holder()?.name ?? null);
  }

  noteTooLate(): void {
    const partition = this.tracker.partition(this.partitionInHand);
    partition.tooLate++;
    if (partition.isReturning) partition.tooLateAfterIdle++;
    if (this.leap && ++this.leap.tooLate > this.worstLeap.tooLate)
      this.worstLeap = { ...this.leap };
  }

  finishBundle(): Promise<void> {
    if (this.above.lastWatermarkMs === Infinity) {
      const { endsAtProgress, shiftMs } = this.config;
      this.below.lastWatermarkMs = endsAtProgress
        ? this.tracker.largestProgressMs + shiftMs
        : Infinity;
    }
    return this.context.settled();
  }

  report(): TrackReport {
    const { tracker, largestTimeMs, worstLeap } = this;
    const { clockMs, watermarkMs } = this.below;
    const { partitions } = tracker;
    return { clockMs, watermarkMs, largestTimeMs, holder: tracker.holder(), partitions, worstLeap };
  }

  save(writer: StateWriter): void {
    const { clockMs, watermarkMs } = this.below;
    const times = [
      clockMs,
      watermarkMs,
      this.tracker.largestProgressMs,
      this.largestTimeMs,
      this.tracker.clockMs,
    ];
    putJson(writer, 'times', [times.map(savedTime), this.leap, this.worstLeap]);
    this.partitionSaver.save(this.tracker.partitions.values(), writer);
  }

  restore(entries: Iterable<StateEntry>): void {
    const { tracker, below } = this;
    const partitions: Partition[] = [];
    for (const entry of entries) {
      if (entry.group !== '') {
        partitions.push(savedPartition(entry));
        continue;
      }
      const [times, leap, worstLeap] = jsonOf<[(number | string)[], Leap | null, Leap]>(entry);
      below.clockMs = Number(times[0]);
      tracker.clockMs = Number(times[4] ?? times[0]);
      below.watermarkMs = tracker.watermarkMs = Number(times[1]);
      tracker.largestProgressMs = Number(times[2]);
      [this.largestTimeMs, this.leap, this.worstLeap] = [Number(times[3]), leap, worstLeap];
    }
    tracker.restore(partitions);
  }

  private moveClock(clockMs: number): void {
    this.tracker.moveClock(clockMs);
    this.below.moveClock(clockMs);
  }

  /** Whether it moved. */
  private moveWatermark(): boolean {
    if (this.config.isScripted || this.hold === 'watermark') return false;
    const watermarkMs = this.tracker.updateWatermark();
    if (watermarkMs <= this.below.watermarkMs) return false;
    this.below.moveWatermark(watermarkMs);
    return true;
  }

  private flood(): LimitError {
    return new LimitError(
      `The input has more than ${this.parts.host.limits.maxPartitions} partitions. Check that events.partition is not an id, or raise --max-partitions.`,
    );
  }
}
