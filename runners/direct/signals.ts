import type { BacklogPause } from '../../model/time/watermark-tracker.js';

/** What a source tells the direct runner. */
export type Signal<T> =
  | { kind: 'element'; value: T }
  /**
   * The source has nothing to read. Moves the clock on, if `clockMs` is given, and judges idleness.
   * With `readThroughMs`, later input may be on its way, so only timers go further than that.
   */
  | { kind: 'quiet'; clockMs?: number; readThroughMs?: number }
  /** What must wait, from now on, because unread input may be older than what is being read. */
  | { kind: 'backlog'; holds: BacklogPause }
  /** Scripted progress. Each consumer's watermark is this minus its delay. */
  | { kind: 'watermark'; progressMs: number };

export type TimeSignal = Exclude<Signal<never>, { kind: 'element' }>;
