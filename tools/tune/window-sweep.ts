import TinyQueue from 'tinyqueue';
import { detached } from '../../model/text.js';
import { IdSet } from '../../model/time/id-set.js';
import { windowFinder, type Bounds, type WindowSpec } from '../../model/time/windows.js';
import type { ReplayListener, Setting, TuneEvent } from './replay.js';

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
 * are of events that came before their window reached the mark, but after the mark before.
 */
interface Mark {
  offsetMs: number;
  events: number;
  copies: number;
  /** Keys times windows that began before reaching the mark: those yet to reach it, and the rest. */
  open: number;
  peakOpen: number;
  reached: number;
  latencySumMs: number;
}

interface OpenWindow {
  endMs: number;
  /** The index of the next mark that it will reach, and the progress at which it will. */
  next: number;
  nextAtMs: number;
  keys: Set<string>;
  ids: IdSet | undefined;
}

/**
 * Every setting at once, for the cost of the longest. An event's fate depends only on how far the
 * progress is past its window's end, and a copy is a copy under any setting that admits it.
 */
export class WindowSweep implements ReplayListener {
  /** Events whose id an earlier one had, in a window that the longest setting still held. */
  copies = 0;
  private events = 0;
  private readonly marks: Mark[];
  private readonly find: (timeMs: number) => Bounds;
  private readonly windows = new Map<number, OpenWindow>();
  private readonly queue = new TinyQueue<OpenWindow>([], (a, b) => a.nextAtMs - b.nextAtMs);
  private latest: OpenWindow | undefined;
  private hasGrown = false;

  constructor(window: WindowSpec, settings: readonly Setting[]) {
    this.find = windowFinder(window);
    const offsets = settings.flatMap((one) => [one.delayMs, one.delayMs + one.allowedLatenessMs]);
    const zeros = { events: 0, copies: 0, open: 0, peakOpen: 0, reached: 0, latencySumMs: 0 };
    this.marks = [...new Set(offsets)]
      .sort((a, b) => a - b)
      .map((offsetMs) => ({ offsetMs, ...zeros }));
  }

  onEvent({ timeMs, id }: TuneEvent, key: string, progressMs: number): void {
    this.events++;
    const { endMs } = this.find(timeMs);
    const window = this.latest?.endMs === endMs ? this.latest : this.windowAt(endMs, progressMs);
    if (!window) return;
    this.latest = window;
    const mark = this.marks[window.next]!;
    if (id !== null && !(window.ids ??= new IdSet()).add(key, id)) {
      mark.copies++;
      this.copies++;
      return;
    }
    mark.events++;
    if (window.keys.has(key)) return;
    window.keys.add(detached(key));
    for (let index = window.next; index < this.marks.length; index++) this.marks[index]!.open++;
    this.hasGrown = true;
  }

  onProgress(progressMs: number, clockMs: number): void {
    const { queue, marks } = this;
    while (queue.length > 0 && queue.peek()!.nextAtMs <= progressMs) {
      const window = queue.pop()!;
      const mark = marks[window.next++]!;
      mark.open -= window.keys.size;
      mark.reached += window.keys.size;
      mark.latencySumMs += window.keys.size * (clockMs - window.endMs);
      if (window.next < marks.length) this.schedule(window);
      else {
        this.windows.delete(window.endMs);
        this.latest = undefined;
      }
    }
  }

  onSettled(): void {
    if (!this.hasGrown) return;
    this.hasGrown = false;
    for (const mark of this.marks) mark.peakOpen = Math.max(mark.peakOpen, mark.open);
  }

  onEnd(_: number, clockMs: number): void {
    this.onProgress(Infinity, clockMs);
  }

  /** The figures of one of the sweep's settings. */
  pointOf({ delayMs, allowedLatenessMs }: Setting): WindowPoint {
    const upTo = (offsetMs: number) => this.marks.filter((mark) => mark.offsetMs <= offsetMs);
    const sum = (marks: Mark[], of: 'events' | 'copies') =>
      marks.reduce((total, mark) => total + mark[of], 0);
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

  private windowAt(endMs: number, progressMs: number): OpenWindow | undefined {
    const known = this.windows.get(endMs);
    if (known) return known;
    const next = this.marks.findIndex(({ offsetMs }) => progressMs < endMs + offsetMs);
    if (next < 0) return undefined;
    const window = { endMs, next, nextAtMs: 0, keys: new Set<string>(), ids: undefined };
    this.windows.set(endMs, window);
    this.schedule(window);
    return window;
  }

  private schedule(window: OpenWindow): void {
    window.nextAtMs = window.endMs + this.marks[window.next]!.offsetMs;
    this.queue.push(window);
  }
}
