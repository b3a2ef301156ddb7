/** Every received event ends as exactly one of these. */
export const FATES = [
  'rejected',
  'filtered',
  'counted',
  'duplicate',
  'dropped',
  'diverted',
] as const;
export type Fate = (typeof FATES)[number];

/** What a consumer does with an event whose window has expired. `fail` diverts it too, and stops. */
export type TooLatePolicy = 'divert' | 'drop' | 'fail';

export function tooLateFateOf(policy: TooLatePolicy): Fate {
  return policy === 'drop' ? 'dropped' : 'diverted';
}

export function isTooLate(fate: string): boolean {
  return fate === 'dropped' || fate === 'diverted';
}
