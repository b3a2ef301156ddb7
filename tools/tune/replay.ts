import type { WatermarkPolicy } from '../../contract/contract.js';
import { WatermarkTracker } from '../../model/time/watermark-tracker.js';

/** An event with an accepted time. */
export interface TuneEvent {
  timeMs: number;
  /** Null in a file with no arrival field. */
  arrivalMs: number | null;
  partition: string;
  /** Null if the consumer filters or rejects the event, which then only moves the watermark. */
  key: string | null;
  id: string | null;
}

export interface Setting {
  delayMs: number;
  allowedLatenessMs: number;
}

/** Hands over every event in order of arrival. It may be called more than once. */
export type Feed = (take: (event: TuneEvent) => void) => Promise<void> | void;

/** Follows a replay. Its progress is the watermark before any delay is taken off. */
export interface ReplayListener {
  onEvent(event: TuneEvent, key: string, progressMs: number): void;
  onProgress?(progressMs: number, clockMs: number): void;
  /** The event, and the progress that it caused, have been handled. */
  onSettled?(): void;
  onEnd?(largestProgressMs: number, clockMs: number): void;
}

/**
 * Moves the clock and the watermark as a run does. No delay changes which partition is slowest or
 * idle, so one replay with no delay serves every setting.
 */
export class Replay {
  readonly tracker: WatermarkTracker;

  constructor(
    policy: WatermarkPolicy,
    private readonly listeners: readonly ReplayListener[],
  ) {
    this.tracker = new WatermarkTracker({ ...policy, delayMs: 0 });
  }

  add(event: TuneEvent): void {
    const { tracker, listeners } = this;
    tracker.moveClock(event.arrivalMs ?? event.timeMs);
    tracker.markIdle();
    this.moveProgress();
    if (event.key !== null) {
      for (const listener of listeners) listener.onEvent(event, event.key, tracker.watermarkMs);
    }
    tracker.observe(event.partition, event.timeMs);
    this.moveProgress();
    for (const listener of listeners) listener.onSettled?.();
  }

  end(): void {
    const { largestProgressMs, clockMs } = this.tracker;
    for (const listener of this.listeners) listener.onEnd?.(largestProgressMs, clockMs);
  }

  private moveProgress(): void {
    const { tracker } = this;
    const beforeMs = tracker.watermarkMs;
    if (tracker.updateWatermark() === beforeMs) return;
    for (const listener of this.listeners) {
      listener.onProgress?.(tracker.watermarkMs, tracker.clockMs);
    }
  }
}
