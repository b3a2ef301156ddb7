export type Timing = 'EARLY' | 'ON_TIME' | 'LATE' | 'CLOSE' | 'REPAIR';

/** From least to most final. */
export const STATUSES = ['provisional', 'revisable', 'partial', 'corrected', 'final'] as const;
export type Status = (typeof STATUSES)[number];

/** Whether a row holds a window's total, or the change since its last row. */
export type PaneMode = 'accumulating' | 'discarding';

/** Whether a run writes nothing more for the window after a row with this status. */
export function isClosing(status: string): boolean {
  return status === 'final' || status === 'partial';
}
