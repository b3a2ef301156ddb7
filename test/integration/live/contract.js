export const WINDOW_MS = 5000;
export const LATENESS_MS = 8000;
export const ABSENCE_MS = 6000;

const WINDOWS = {
  key: 'k',
  window: `${WINDOW_MS}ms`,
  earlyEvery: '2s',
  allowedLateness: `${LATENESS_MS}ms`,
  measures: { count: 'count', total: 'sum(v)' },
};

/** The audit checks these. */
const MORE_MEASURES = { values: 'distinct(v)', high: 'p95(twice)', latest: 'last(v)' };

export const CONTRACT = {
  fields: { twice: 'v * 2' },
  events: { time: 't', id: 'id', timeFormat: 'millis' },
  watermark: { basis: 'arrival' },
  consumers: {
    totals: { ...WINDOWS, measures: { ...WINDOWS.measures, ...MORE_MEASURES } },
    deltas: { ...WINDOWS, sink: 'additive' },
    silence: { key: 'k', absence: `${ABSENCE_MS}ms`, allowedLateness: `${LATENESS_MS}ms` },
  },
};

export const CONSUMERS = Object.keys(CONTRACT.consumers);
export const WINDOWED = ['totals', 'deltas'];

export const windowOf = (timeMs) => timeMs - (timeMs % WINDOW_MS);
