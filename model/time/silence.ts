import { countWhile } from '../sorted.js';
import type { WindowSpec } from './windows.js';

export type AlertState = 'open' | 'resolved' | 'retracted';

export interface SilenceRule {
  gapMs: number;
  allowedLatenessMs: number;
}

/**
 * Events of one key, each within the gap of the one before. Only the last can raise an alert, so
 * a key's state grows with its silences and not with its events.
 */
export interface Spell {
  firstMs: number;
  lastMs: number;
  /** The alert for the silence after `lastMs`, once it is raised. */
  alert: 'open' | 'resolved' | null;
  /** The alert can no longer be retracted. The spell is kept only until it is resolved. */
  isSettled: boolean;
}

/** What is known of one key. Both lists are in order of time, so that no event walks them. */
export interface Spells {
  spells: Spell[];
  /** The `lastMs` of each spell that has no alert. */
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

/** An event at `t` is too late at `W ≥ t + gap + lateness`: as if it had a window of 1 ms. */
export function asWindows({ gapMs, allowedLatenessMs }: SilenceRule) {
  const window: WindowSpec = { sizeMs: 1 };
  return { window, allowedLatenessMs: gapMs + allowedLatenessMs - 1 };
}

export function noSpells(): Spells {
  return { spells: [], unraised: [] };
}

/** Adds an event that is not too late to a key's spells. */
export function hear(held: Spells, timeMs: number, rule: SilenceRule, report: Report): void {
  const { spells, unraised } = held;
  let at = countWhile(spells, ({ firstMs }) => firstMs <= timeMs);
  const [before, after] = [spells[at - 1], spells[at]];
  if (before && timeMs <= before.lastMs) return;

  let own: Spell;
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
    spells.splice(at++, 0, own);
  }
  if (after && after.firstMs <= timeMs + rule.gapMs) {
    after.firstMs = own.firstMs;
    spells.splice(at - 1, 1);
  } else unraised.splice(placeOf(timeMs, unraised), 0, timeMs);

  // An alert stays open only on the last spell, or on settled ones, which come first.
  for (const spell of [...spells.slice(0, settledIn(spells)), before]) {
    if (spell?.alert === 'open' && spell.lastMs + rule.gapMs < timeMs)
      resolve(spell, timeMs, report);
  }
  forgetFinished(spells);
}

/** Raises and settles the alerts that are due at this watermark. */
export function pass(
  { spells, unraised }: Spells,
  watermarkMs: number,
  rule: SilenceRule,
  report: Report,
) {
  const due = countWhile(unraised, (lastMs) => lastMs + rule.gapMs < watermarkMs);
  for (const lastSeenMs of unraised.splice(0, due)) {
    const at = countWhile(spells, ({ lastMs }) => lastMs < lastSeenMs);
    const [spell, next] = [spells[at]!, spells[at + 1]];
    spell.alert = 'open';
    report({ lastSeenMs, version: 1, state: 'open', nextSeenMs: null });
    if (next) resolve(spell, next.firstMs, report);
  }
  for (const spell of spells) {
    if (watermarkMs < settlesAt(spell, rule)) break;
    spell.isSettled = true;
  }
  forgetFinished(spells);
}

/** The lowest watermark at which `pass` has something to do; Infinity if there is none. */
export function nextDeadline({ spells, unraised }: Spells, rule: SilenceRule): number {
  const unsettled = spells[settledIn(spells)];
  const raisesAtMs = (unraised[0] ?? Infinity) + rule.gapMs + 1;
  return Math.min(raisesAtMs, unsettled ? settlesAt(unsettled, rule) : Infinity);
}

function settlesAt(
  { lastMs, isSettled }: Spell,
  { gapMs, allowedLatenessMs }: SilenceRule,
): number {
  return isSettled ? -Infinity : lastMs + gapMs + Math.max(allowedLatenessMs, 1);
}

function settledIn(spells: readonly Spell[]): number {
  return countWhile(spells, ({ isSettled }) => isSettled);
}

function placeOf(timeMs: number, times: readonly number[]): number {
  return countWhile(times, (other) => other < timeMs);
}

function resolve(spell: Spell, nextSeenMs: number, report: Report): void {
  spell.alert = 'resolved';
  report({ lastSeenMs: spell.lastMs, version: 2, state: 'resolved', nextSeenMs });
}

function forgetFinished(spells: Spell[]): void {
  let count = 0;
  while (spells[count]?.isSettled && spells[count]!.alert === 'resolved') count++;
  if (count > 0) spells.splice(0, count);
}
