// Four months in Lisbon, over the change to summer time.
import { DateTime } from 'luxon';

const timeZone = 'Europe/Lisbon';

export const CALENDAR = {
  events: { time: 't', id: 'id' },
  consumers: {
    daily: { window: '1d', offset: '4h', timeZone },
    monthly: { window: '1mo', timeZone, rolling: ['2mo'] },
    weekly: { window: '1w', timeZone, allowedLateness: '1d', sink: 'additive' },
  },
};

export const WINTER = Array.from({ length: 1200 }, (_, id) => ({
  id,
  t: new Date(Date.UTC(2026, 0, 20) + id * 149 * 60_000).toISOString(),
}));

const STARTS = {
  daily: (time) =>
    time
      .minus({ days: Number(time.hour < 4) })
      .startOf('day')
      .set({ hour: 4 }),
  monthly: (time) => time.startOf('month'),
  weekly: (time) => time.startOf('week'),
};

export function expectedCounts(events) {
  const counts = {};
  for (const [consumer, startOf] of Object.entries(STARTS)) {
    for (const { t } of events) {
      const name = `${consumer} ${startOf(DateTime.fromISO(t, { zone: timeZone }))
        .toUTC()
        .toISO()}`;
      counts[name] = (counts[name] ?? 0) + 1;
    }
  }
  return counts;
}

export const shownCounts = (rows) =>
  Object.fromEntries(rows.map((row) => [`${row.consumer} ${row.window_start}`, row.count]));
