import TinyQueue from 'tinyqueue';
import { detached } from '../../model/text.js';
import { Admission } from '../../model/time/admission.js';
import { expiresAt, hasExpired } from '../../model/time/expiry.js';
import type { WindowSpec } from '../../model/time/windows.js';
import type { KeyedTuneEvent, ReplayListener, Setting } from './replay.js';

/** What a run with one setting would report. */
export interface WindowPoint {
  delay_ms: number;
  allowed_lateness_ms: number;
  too_late: number;
  /** Events in `ON_TIME` totals. */
  first_pane_events: number;
  /** Their share of the events, without the copies that the sweep recognised. */
  first_pane_completeness: number | null;
  /** Events that revise a window. */
  late_accepted: number;
  duplicate: number;
  /** The clock at an `ON_TIME` row minus its window's end. */
  mean_latency_ms: number | null;
  peak_open_windows: number;
  /** Keys times windows that get a result. */
  windows: number;
}

/**
 * A distance past a window's end at which some setting fires or expires it. The first two counts
 * are of events that came before their window reached the threshold, but after the threshold before.
 */
interface Threshold {
  offsetMs: number;
  events: number;
  copies: number;
  /** Keys times windows that began before reaching the threshold: those yet to reach it, and the rest. */
  open: number;
  peakOpen: number;
  reached: number;
  latencySumMs: number;
}

interface OpenWindow {
  endMs: number;
  /** The index of the next threshold that it will reach, and the progress at which it will. */
  next: number;
  nextAtMs: number;
  keys: Set<string>;
}

/**
 * Every setting at once, for the cost of the longest. An event's fate depends only on how far the
 * progress is past its window's end, and a copy is a copy under any setting that admits it.
 */
export class WindowSweep implements ReplayListener {
  /** Events whose id an earlier one had, in a window that the longest setting still held. */
  private copies = 0;
  private events = 0;
  private readonly thresholds: Threshold[];
  /** With the longest setting's delay and lateness. */
  private readonly admission: Admission;
  private readonly windows = new Map<number, OpenWindow>();
  private readonly queue = new TinyQueue<OpenWindow>([], (a, b) => a.nextAtMs - b.nextAtMs);
  private latest: OpenWindow | undefined;
  private hasGrown = false;

  constructor(window: WindowSpec, settings: readonly Setting[]) {
    const offsets = settings.flatMap((one) => [one.delayMs, one.delayMs + one.allowedLatenessMs]);
    const zeros = { events: 0, copies: 0, open: 0, peakOpen: 0, reached: 0, latencySumMs: 0 };
    this.thresholds = [...new Set(offsets)]
      .sort((a, b) => a - b)
      .map((offsetMs) => ({ offsetMs, ...zeros }));
    const allowedLatenessMs = Math.max(...offsets);
    this.admission = new Admission({ window, allowedLatenessMs, removeDuplicates: true });
  }

  onEvent(event: KeyedTuneEvent, progressMs: number, clockMs: number): void {
    this.events++;
    const { outcome, window: bounds } = this.admission.judge(event, progressMs, clockMs);
    if (outcome === 'too_late') return;
    if (this.latest?.endMs !== bounds.endMs) this.latest = this.windowAt(bounds.endMs, progressMs);
    const window = this.latest;
    const threshold = this.thresholds[window.next]!;
    if (outcome === 'duplicate') {
      threshold.copies++;
      this.copies++;
      return;
    }
    threshold.events++;
    if (window.keys.has(event.key)) return;
    window.keys.add(detached(event.key));
    for (let index = window.next; index < this.thresholds.length; index++)
      this.thresholds[index]!.open++;
    this.hasGrown = true;
  }

  onProgress(progressMs: number, clockMs: number): void {
    const { queue, thresholds } = this;
    this.admission.expire(progressMs);
    while (queue.length > 0 && queue.peek()!.nextAtMs <= progressMs) {
      const window = queue.pop()!;
      const threshold = thresholds[window.next++]!;
      threshold.open -= window.keys.size;
      threshold.reached += window.keys.size;
      threshold.latencySumMs += window.keys.size * (clockMs - window.endMs);
      if (window.next < thresholds.length) this.schedule(window);
      else {
        this.windows.delete(window.endMs);
        this.latest = undefined;
      }
    }
  }

  onSettled(): void {
    if (!this.hasGrown) return;
    this.hasGrown = false;
    for (const threshold of this.thresholds)
      threshold.peakOpen = Math.max(threshold.peakOpen, threshold.open);
  }

  onEnd(_: number, clockMs: number): void {
    this.onProgress(Infinity, clockMs);
  }

  /** The figures of one of the sweep's settings. */
  pointOf({ delayMs, allowedLatenessMs }: Setting): WindowPoint {
    const upTo = (offsetMs: number) =>
      this.thresholds.filter((threshold) => threshold.offsetMs <= offsetMs);
    const sum = (thresholds: Threshold[], of: 'events' | 'copies') =>
      thresholds.reduce((total, threshold) => total + threshold[of], 0);
    const [onTime, admitted] = [upTo(delayMs), upTo(delayMs + allowedLatenessMs)];
    const [firstPane, counted] = [sum(onTime, 'events'), sum(admitted, 'events')];
    const duplicate = sum(admitted, 'copies');
    const { reached, latencySumMs } = onTime.at(-1)!;
    return {
      delay_ms: delayMs,
      allowed_lateness_ms: allowedLatenessMs,
      too_late: this.events - counted - duplicate,
      first_pane_events: firstPane,
      first_pane_completeness: this.events > 0 ? firstPane / (this.events - this.copies) : null,
      late_accepted: counted - firstPane,
      duplicate,
      mean_latency_ms: reached > 0 ? Math.round(latencySumMs / reached) : null,
      peak_open_windows: admitted.at(-1)!.peakOpen,
      windows: admitted.at(-1)!.reached,
    };
  }

  private windowAt(endMs: number, progressMs: number): OpenWindow {
    const known = this.windows.get(endMs);
    if (known) return known;
    const next = this.thresholds.findIndex(
      ({ offsetMs }) => !hasExpired(progressMs, endMs, offsetMs),
    );
    const window = { endMs, next, nextAtMs: 0, keys: new Set<string>() };
    this.windows.set(endMs, window);
    this.schedule(window);
    return window;
  }

  private schedule(window: OpenWindow): void {
    window.nextAtMs = expiresAt(window.endMs, this.thresholds[window.next]!.offsetMs);
    this.queue.push(window);
  }
}
