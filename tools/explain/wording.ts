import { formatTime } from '../../model/time/time-text.js';

export const FINAL_CAVEAT =
  'Final is an operational decision, not proof that no older event exists: it means that the watermark passed the end of the window and its allowed lateness.';

export function spanText(startMs: number, endMs: number): string {
  return `the window from ${formatTime(startMs)} to ${formatTime(endMs)}`;
}
