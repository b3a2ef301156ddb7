import { plural } from '../../model/text.js';
import { formatTime } from '../../model/time/time-text.js';
import type { RunObserver } from '../../pipelines/local/run.js';
import type { Source } from '../../sources/source.js';

const LOG_EVERY_MS = 10_000;

/** One line that is redrawn on a terminal, and a line now and then in a log. */
export function progressObserver(source: Source): RunObserver {
  const { stderr } = process;
  let loggedMs = Date.now();
  const redraw = (line: string) => stderr.write(`\r\x1b[K${line.slice(0, stderr.columns - 1)}`);
  return {
    ignoresStore: true,
    onCheckpoint(health) {
      const { received, state } = health[0]!.row;
      const share = source.progress?.() ?? NaN;
      const watermarkMs = Math.min(...health.map(({ row }) => row.watermark ?? NaN));
      const tooLate = Math.max(...health.map(({ row }) => row.dropped + row.diverted));
      const line = [
        Number.isFinite(share) && `${Math.min(100, Math.floor(share * 100))}%`,
        plural(received, 'event'),
        `${tooLate.toLocaleString('en-US')} too late`,
        Number.isFinite(watermarkMs) && `watermark ${formatTime(watermarkMs)}`,
      ]
        .filter(Boolean)
        .join('  ');
      if (stderr.isTTY) redraw(state === 'running' && received > 0 ? line : '');
      else if (Date.now() - loggedMs >= LOG_EVERY_MS) {
        loggedMs = Date.now();
        stderr.write(`${line}\n`);
      }
    },
  };
}
