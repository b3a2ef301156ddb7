/** Where an event goes, given the watermark when it arrives. */
export type Route = 'provisional_window' | 'revision_window' | 'late_correction_queue';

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

export type Timing = 'EARLY' | 'ON_TIME' | 'LATE' | 'CLOSE' | 'REPAIR';

/** From least to most final. */
export const STATUSES = ['provisional', 'revisable', 'partial', 'corrected', 'final'] as const;
export type Status = (typeof STATUSES)[number];

export function routeOf(watermarkMs: number, windowEndMs: number, latenessMs: number): Route {
  if (watermarkMs < windowEndMs) return 'provisional_window';
  return watermarkMs < windowEndMs + latenessMs ? 'revision_window' : 'late_correction_queue';
}
