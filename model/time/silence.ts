import { countWhile } from '../sorted.js';
import type { AdmissionRule } from './admission.js';

export type AlertState = 'open' | 'resolved' | 'retracted';

export interface SilenceRule {
  gapMs: number;
  allowedLatenessMs: number;
}

/**
 * Events of one key, each within the gap of the one before. Only the last can raise an alert, so
 * a key's state grows with its silences and not with its events.
 */
export interface ActivePeriod {
  firstMs: number;
  lastMs: number;
  /** The alert for the silence after `lastMs`, once it is raised. */
  alert: 'open' | 'resolved' | null;
  /** The alert can no longer be retracted. The period is kept only until it is resolved. */
  isSettled: boolean;
}

/** What is known of one key. Both lists are in order of time, so that no event walks them. */
export interface KeyActivity {
  periods: ActivePeriod[];
  /** The `lastMs` of each period that has no alert. */
  unraised: number[];
}

/** One version of an alert. */
export interface AlertChange {
  lastSeenMs: number;
  version: number;
  state: AlertState;
  /** The time of the event that resolved or retracted it. */
  nextSeenMs: number | null;
}

type Report = (change: AlertChange) => void;

/**
 * An event at `t` is too late at `W ≥ t + gap + lateness`: as if it had a window of 1 ms. A second
 * heartbeat changes nothing, and ids would need a set for every millisecond.
 */
export function silenceAdmission({ gapMs, allowedLatenessMs }: SilenceRule): AdmissionRule {
  const latenessMs = gapMs + allowedLatenessMs - 1;
  return { window: { sizeMs: 1 }, allowedLatenessMs: latenessMs, removeDuplicates: false };
}

export function noActivity(): KeyActivity {
  return { periods: [], unraised: [] };
}

/** Adds an event that is not too late to a key's periods. */
export function recordEvent(
  held: KeyActivity,
  timeMs: number,
  rule: SilenceRule,
  report: Report,
): void {
  const { periods, unraised } = held;
  let at = countWhile(periods, ({ firstMs }) => firstMs <= timeMs);
  const [before, after] = [periods[at - 1], periods[at]];
  if (before && timeMs <= before.lastMs) return;

  let own: ActivePeriod;
  if (before && !before.isSettled && timeMs <= before.lastMs + rule.gapMs) {
    if (before.alert) {
      const version = before.alert === 'open' ? 2 : 3;
      report({ lastSeenMs: before.lastMs, version, state: 'retracted', nextSeenMs: timeMs });
    } else unraised.splice(placeOf(before.lastMs, unraised), 1);
    own = before;
    own.lastMs = timeMs;
    own.alert = null;
  } else {
    own = { firstMs: timeMs, lastMs: timeMs, alert: null, isSettled: false };
    periods.splice(at++, 0, own);
  }
  if (after && after.firstMs <= timeMs + rule.gapMs) {
    after.firstMs = own.firstMs;
    periods.splice(at - 1, 1);
  } else unraised.splice(placeOf(timeMs, unraised), 0, timeMs);

  // An alert stays open only on the last period, or on settled ones, which come first.
  for (const period of [...periods.slice(0, settledIn(periods)), before]) {
    if (period?.alert === 'open' && period.lastMs + rule.gapMs < timeMs)
      resolve(period, timeMs, report);
  }
  forgetFinished(periods);
}

/** Raises and settles the alerts that are due at this watermark. */
export function raiseDueAlerts(
  { periods, unraised }: KeyActivity,
  watermarkMs: number,
  rule: SilenceRule,
  report: Report,
) {
  const due = countWhile(unraised, (lastMs) => lastMs + rule.gapMs < watermarkMs);
  for (const lastSeenMs of unraised.splice(0, due)) {
    const at = countWhile(periods, ({ lastMs }) => lastMs < lastSeenMs);
    const [period, next] = [periods[at]!, periods[at + 1]];
    period.alert = 'open';
    report({ lastSeenMs, version: 1, state: 'open', nextSeenMs: null });
    if (next) resolve(period, next.firstMs, report);
  }
  for (const period of periods) {
    if (watermarkMs < settlesAt(period, rule)) break;
    period.isSettled = true;
  }
  forgetFinished(periods);
}

/** The lowest watermark at which `raiseDueAlerts` has something to do; Infinity if there is none. */
export function nextDeadline({ periods, unraised }: KeyActivity, rule: SilenceRule): number {
  const unsettled = periods[settledIn(periods)];
  const raisesAtMs = (unraised[0] ?? Infinity) + rule.gapMs + 1;
  return Math.min(raisesAtMs, unsettled ? settlesAt(unsettled, rule) : Infinity);
}

function settlesAt(
  { lastMs, isSettled }: ActivePeriod,
  { gapMs, allowedLatenessMs }: SilenceRule,
): number {
  return isSettled ? -Infinity : lastMs + gapMs + Math.max(allowedLatenessMs, 1);
}

function settledIn(periods: readonly ActivePeriod[]): number {
  return countWhile(periods, ({ isSettled }) => isSettled);
}

function placeOf(timeMs: number, times: readonly number[]): number {
  return countWhile(times, (other) => other < timeMs);
}

function resolve(period: ActivePeriod, nextSeenMs: number, report: Report): void {
  period.alert = 'resolved';
  report({ lastSeenMs: period.lastMs, version: 2, state: 'resolved', nextSeenMs });
}

function forgetFinished(periods: ActivePeriod[]): void {
  let count = 0;
  while (periods[count]?.isSettled && periods[count]!.alert === 'resolved') count++;
  if (count > 0) periods.splice(0, count);
}
