import { isWindowed, type Consumer, type WindowConsumer } from '../../contract/contract.js';
import { routeOf, type Route } from '../../model/fates.js';
import { windowFinder, type Bounds } from '../../model/time/windows.js';
import { AbsenceTrial, type AbsencePoint } from './absence-trial.js';
import { Replay, type ReplayListener, type Setting, type TuneEvent } from './replay.js';
import { WindowSweep, type WindowPoint } from './window-sweep.js';

export type Point = WindowPoint | AbsencePoint;

export function settingOf({ watermark, allowedLatenessMs }: Consumer): Setting {
  return { delayMs: watermark.delayMs, allowedLatenessMs };
}

export interface Sweep {
  add(event: TuneEvent): void;
  /** Ends the input, and gives a point for each setting, in their order. */
  finish(): Point[];
}

/** Tries the settings on a consumer, in one pass over its events. */
export function startSweep(
  consumer: Consumer,
  settings: readonly Setting[],
  others: readonly ReplayListener[] = [],
): Sweep {
  const listeners = [...others];
  const replay = new Replay(consumer.watermark, listeners);
  let points: () => Point[];
  if (isWindowed(consumer)) {
    const sweep = new WindowSweep(consumer.window, settings);
    listeners.push(sweep);
    points = () => settings.map((setting) => sweep.pointOf(setting));
  } else {
    const clock = () => replay.tracker.clockMs;
    const trials = settings.map((setting) => new AbsenceTrial(consumer.gapMs, setting, clock));
    listeners.push(...trials);
    points = () => trials.map((trial) => trial.point());
  }
  return {
    add: (event) => replay.add(event),
    finish() {
      replay.end();
      return points();
    },
  };
}

/** What became of one event. */
export interface Judged {
  event: TuneEvent;
  window: Bounds;
  clockMs: number;
  /** The watermark that it was judged against; null until there is one. */
  watermarkMs: number | null;
  heldBy: string | null;
  route: Route;
  outcome: 'counted' | 'duplicate' | 'too_late';
}

/** Each event's fate under one setting, and that setting's figures. */
export function traceSetting(
  consumer: WindowConsumer,
  setting: Setting,
  events: Iterable<TuneEvent>,
): { judged: Judged[]; point: WindowPoint } {
  const sweep = new WindowSweep(consumer.window, [setting]);
  const find = windowFinder(consumer.window);
  const judged: Judged[] = [];
  let copies = 0;
  const onEvent = (event: TuneEvent, _: string, progressMs: number) => {
    const window = find(event.timeMs);
    const watermarkMs = progressMs - setting.delayMs;
    const route = routeOf(watermarkMs, window.endMs, setting.allowedLatenessMs);
    const admitted = sweep.copies > copies ? 'duplicate' : 'counted';
    copies = sweep.copies;
    judged.push({
      event,
      window,
      clockMs: replay.tracker.clockMs,
      watermarkMs: Number.isFinite(watermarkMs) ? watermarkMs : null,
      heldBy: replay.tracker.holder()?.name ?? null,
      route,
      outcome: route === 'late_correction_queue' ? 'too_late' : admitted,
    });
  };
  const replay: Replay = new Replay(consumer.watermark, [sweep, { onEvent }]);
  for (const event of events) replay.add(event);
  replay.end();
  return { judged, point: sweep.pointOf(setting) };
}
