import TinyQueue from 'tinyqueue';
import { countWhile } from '../../model/sorted.js';
import { detached } from '../../model/text.js';
import { Admission } from '../../model/time/admission.js';
import {
  nextDeadline,
  noActivity,
  raiseDueAlerts,
  recordEvent,
  silenceAdmission,
} from '../../model/time/silence.js';
import type { AlertChange, KeyActivity, SilenceRule } from '../../model/time/silence.js';
import type { KeyedTuneEvent, ReplayListener, Setting } from './replay.js';

/** What a run of an absence consumer with one setting would report. */
export interface AbsencePoint {
  delay_ms: number;
  allowed_lateness_ms: number;
  too_late: number;
  alerts: number;
  /** Alerts for a silence that an event, arriving later, showed not to be one. */
  false_alerts: number;
  /** The false alerts that were taken back. The rest were disproved after their lateness. */
  retracted: number;
  /** Staleness: the clock at an `open` row minus its `due`. */
  mean_latency_ms: number | null;
  /** The keys that hold state. */
  peak_open_windows: number;
}

interface Watched extends KeyActivity {
  wakeMs: number;
  /** The `last_seen` of each alert that no event has disproved, in order. */
  standing: number[];
}

/** Runs the absence rules with one setting. */
export class AbsenceTrial implements ReplayListener {
  private readonly rule: SilenceRule;
  private readonly admission: Admission;
  private readonly keys = new Map<string, Watched>();
  private readonly deadlines = new TinyQueue<[number, Watched]>([], (a, b) => a[0] - b[0]);
  private readonly counts = { too_late: 0, alerts: 0, false_alerts: 0, retracted: 0 };
  private latencySumMs = 0;
  private watermarkMs = -Infinity;

  constructor(
    gapMs: number,
    private readonly setting: Setting,
    private readonly clock: () => number,
  ) {
    this.rule = { gapMs, allowedLatenessMs: setting.allowedLatenessMs };
    this.admission = new Admission(silenceAdmission(this.rule));
  }

  onEvent(event: KeyedTuneEvent, _: number, clockMs: number): void {
    const { key, timeMs } = event;
    let watched = this.keys.get(key);
    if (watched) this.disprove(watched.standing, timeMs);
    if (this.admission.judge(event, this.watermarkMs, clockMs).outcome === 'too_late') {
      this.counts.too_late++;
      return;
    }
    if (!watched) {
      watched = { ...noActivity(), wakeMs: Infinity, standing: [] };
      this.keys.set(detached(key), watched);
    }
    recordEvent(watched, timeMs, this.rule, this.countRetraction);
    this.schedule(watched);
    this.moveWatermark(this.watermarkMs);
  }

  onProgress(progressMs: number): void {
    this.moveWatermark(progressMs - this.setting.delayMs);
  }

  onEnd(largestProgressMs: number): void {
    this.moveWatermark(Math.max(this.watermarkMs, largestProgressMs));
  }

  point(): AbsencePoint {
    const { alerts } = this.counts;
    return {
      delay_ms: this.setting.delayMs,
      allowed_lateness_ms: this.setting.allowedLatenessMs,
      ...this.counts,
      mean_latency_ms: alerts > 0 ? Math.round(this.latencySumMs / alerts) : null,
      peak_open_windows: this.keys.size,
    };
  }

  private readonly countRetraction = ({ state }: AlertChange): void => {
    if (state === 'retracted') this.counts.retracted++;
  };

  private disprove(standing: number[], timeMs: number): void {
    const from = countWhile(standing, (seenMs) => seenMs + this.rule.gapMs < timeMs);
    const to = countWhile(standing, (seenMs) => seenMs < timeMs);
    if (to > from) this.counts.false_alerts += standing.splice(from, to - from).length;
  }

  private moveWatermark(watermarkMs: number): void {
    this.watermarkMs = watermarkMs;
    while (this.deadlines.length > 0 && this.deadlines.peek()![0] <= watermarkMs) {
      const [atMs, watched] = this.deadlines.pop()!;
      if (watched.wakeMs !== atMs) continue;
      watched.wakeMs = Infinity;
      raiseDueAlerts(watched, watermarkMs, this.rule, ({ state, lastSeenMs }) => {
        if (state !== 'open') return;
        this.counts.alerts++;
        this.latencySumMs += this.clock() - (lastSeenMs + this.rule.gapMs);
        const at = countWhile(watched.standing, (seenMs) => seenMs < lastSeenMs);
        watched.standing.splice(at, 0, lastSeenMs);
      });
      this.schedule(watched);
    }
  }

  private schedule(watched: Watched): void {
    const wakeMs = nextDeadline(watched, this.rule);
    if (wakeMs >= watched.wakeMs) return;
    watched.wakeMs = wakeMs;
    this.deadlines.push([wakeMs, watched]);
  }
}
