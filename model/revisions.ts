// With `events.revision`, an id counts as its highest revision says. A stream never takes an event
// back, so it diverts what would change one, and a repair applies that.
import { DECIMAL_ONE, type Decimal } from './decimal.js';

export const REVISION = '#revision';
export const DELETED = '#deleted';
/** The consumer's `where` passes over it, so it matters only as the end of an earlier revision. */
export const FILTERED = '#filtered';
/** It was diverted as an amendment, and not as too late. */
export const AMENDS = '#amends';

/** Each is SET or null. */
export const REVISION_FLAGS: readonly string[] = [DELETED, FILTERED, AMENDS];
export const SET = DECIMAL_ONE;
/** The last of an event's values. */
export const REVISION_VALUES = [REVISION, ...REVISION_FLAGS];

export interface Revision {
  /** A time is its milliseconds. Null comes before all others. */
  number: Decimal | null;
  isDeleted: boolean;
  isFiltered: boolean;
}

export function revisionIn(values: readonly (Decimal | null)[]): Revision {
  const [number = null, deleted, filtered] = values.slice(-REVISION_VALUES.length);
  return { number, isDeleted: deleted === SET, isFiltered: filtered === SET };
}

/** The same values, for an event that is diverted as an amendment. */
export function asAmendment(values: readonly (Decimal | null)[]): (Decimal | null)[] {
  return values.with(-1, SET);
}

export type RevisionOutcome = 'counted' | 'duplicate' | 'too_late' | 'amendment' | 'filtered';

/** What one window remembers of one id, whatever its key. */
export interface Marks {
  has(mark: string): boolean;
  /** Whether it is new. */
  add(mark: string): boolean;
}

/** The marks that an event may look for. */
export function marksFor({ number, isDeleted }: Revision): [counted: string, own: string] {
  return ['', `${isDeleted ? 'deleted ' : ''}${number}`];
}

/** For an event whose window has not expired. `marks` is null if it has no id. */
export function outcomeInTime(revision: Revision, marks: Marks | null): RevisionOutcome {
  const [counted, own] = marksFor(revision);
  if (revision.isFiltered && !marks?.has(counted)) return 'filtered';
  if (!marks) return 'counted';
  if (!marks.add(own)) return 'duplicate';
  return revision.isDeleted || !marks.add(counted) ? 'amendment' : 'counted';
}

/** An expired window has forgotten its ids, so only a deletion is known to amend. */
export function outcomeOnceExpired({ isDeleted, isFiltered }: Revision): RevisionOutcome {
  if (isFiltered) return 'filtered';
  return isDeleted ? 'amendment' : 'too_late';
}
