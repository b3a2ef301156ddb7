import type { Revision } from '../../model/revisions.js';
import { WatermarkTracker, type WatermarkPolicy } from '../../model/time/watermark-tracker.js';
import type { WindowSpec } from '../../model/time/windows.js';
import { Amendments } from './amendments.js';

/** An event with an accepted time. */
export interface TuneEvent {
  timeMs: number;
  /** Null in a file with no arrival field. */
  arrivalMs: number | null;
  partition: string;
  /** Null if the consumer filters or rejects the event, which then only moves the watermark. */
  key: string | null;
  id: string | null;
  /** Set if the consumer counts by revisions. */
  revision?: Revision;
}

export interface Setting {
  delayMs: number;
  allowedLatenessMs: number;
}

/** Hands over every event in order of arrival. It may be called more than once. */
export type Feed = (take: (event: TuneEvent) => void) => Promise<void> | void;

/** An event that the consumer judges. */
export type KeyedTuneEvent = TuneEvent & { key: string };

/** Follows a replay. Its progress is the watermark before any delay is taken off. */
export interface ReplayListener {
  onEvent?(event: KeyedTuneEvent, progressMs: number, clockMs: number): void;
  /** In place of `onEvent`, for an event that only a repair can apply, whatever the setting. */
  onAmendment?(): void;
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
  readonly tracker: WatermarkTracker<TuneEvent>;

  constructor(
    policy: WatermarkPolicy,
    private readonly listeners: readonly ReplayListener[],
    /** Needed for events that have revisions. */
    window?: WindowSpec,
  ) {
    const amendments = window && new Amendments(window);
    const undelayed = { ...policy, delayMs: 0 };
    this.tracker = new WatermarkTracker(undelayed, {
      onWatermark: (progressMs) => {
        for (const listener of listeners) listener.onProgress?.(progressMs, this.tracker.clockMs);
      },
      onEvent: (event) => {
        const { key, timeMs, id, revision } = event;
        if (key === null || revision?.isFiltered) return;
        if (revision && amendments?.amends(timeMs, id, revision)) {
          for (const listener of listeners) listener.onAmendment?.();
          return;
        }
        const { watermarkMs, clockMs } = this.tracker;
        for (const listener of listeners)
          listener.onEvent?.(event as KeyedTuneEvent, watermarkMs, clockMs);
      },
    });
  }

  add(event: TuneEvent): void {
    this.tracker.step(event);
    for (const listener of this.listeners) listener.onSettled?.();
  }

  end(): void {
    const { largestProgressMs, clockMs } = this.tracker;
    for (const listener of this.listeners) listener.onEnd?.(largestProgressMs, clockMs);
  }
}
