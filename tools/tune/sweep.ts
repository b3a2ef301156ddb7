import { admissionRuleOf, byKind, hasResults } from '../../contract/contract.js';
import type { Consumer, WindowConsumer } from '../../contract/contract.js';
import { Admission, type Verdict } from '../../model/time/admission.js';
import { AbsenceTrial, type AbsencePoint } from './absence-trial.js';
import { Replay } from './replay.js';
import type { KeyedTuneEvent, ReplayListener, Setting, TuneEvent } from './replay.js';
import { WindowSweep, type WindowPoint } from './window-sweep.js';

export type Point = WindowPoint | AbsencePoint;

export function settingOf({ watermark, allowedLatenessMs }: Consumer): Setting {
  return { delayMs: watermark.delayMs, allowedLatenessMs };
}

export function replayOf(consumer: Consumer, listeners: readonly ReplayListener[]): Replay {
  return new Replay(
    consumer.watermark,
    listeners,
    hasResults(consumer) ? consumer.window : undefined,
  );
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
  const replay = replayOf(consumer, listeners);
  const points = byKind<() => Point[]>(consumer, {
    window({ window }) {
      const sweep = new WindowSweep(window, settings);
      listeners.push(sweep);
      return () => settings.map((setting) => sweep.pointOf(setting));
    },
    absence({ gapMs }) {
      const clock = () => replay.tracker.clockMs;
      const trials = settings.map((setting) => new AbsenceTrial(gapMs, setting, clock));
      listeners.push(...trials);
      return () => trials.map((trial) => trial.point());
    },
  });
  return {
    add: (event) => replay.add(event),
    finish() {
      replay.end();
      return points();
    },
  };
}

export type Judged = Verdict<KeyedTuneEvent>;

/** Each event's fate under one setting. */
export function traceSetting(
  consumer: WindowConsumer,
  setting: Setting,
  events: Iterable<TuneEvent>,
): Judged[] {
  const admission = new Admission({ ...admissionRuleOf(consumer), ...setting });
  const judged: Judged[] = [];
  const judge: ReplayListener = {
    onEvent(event, progressMs, clockMs) {
      const verdict = admission.judge(event, progressMs - setting.delayMs, clockMs);
      judged.push({ ...verdict, heldBy: replay.tracker.holder()?.name ?? null });
    },
  };
  const replay: Replay = replayOf(consumer, [judge]);
  for (const event of events) replay.add(event);
  return judged;
}
