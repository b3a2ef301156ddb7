import { formatDuration, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';

export function countText(count: number): string {
  return count.toLocaleString('en-US');
}

/** A measured duration, to the precision that a reader needs. */
export function roughDuration(durationMs: number | null): string {
  if (durationMs === null) return 'n/a';
  const size = Math.abs(durationMs);
  if (size < SECOND_MS) return formatDuration(durationMs);
  if (size < MINUTE_MS) return `${Number((durationMs / SECOND_MS).toFixed(1))}s`;
  const stepMs = size < HOUR_MS ? SECOND_MS : MINUTE_MS;
  return formatDuration(Math.round(durationMs / stepMs) * stepMs);
}

/** Never rounds to 0% or to 100% a share that is neither. */
export function percentText(share: number | null): string {
  if (share === null) return 'n/a';
  if (share > 0 && share < 0.0001) return '<0.01%';
  return share < 1 && share > 0.9999 ? '>99.99%' : `${(share * 100).toFixed(2)}%`;
}

export function bytesText(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(2))} ${units[power]}`;
}
