// `fixtures/78b5fb7` holds what that release wrote and printed, and is never made again. Its run read
// `first.csv` and two thirds of `growing.jsonl`, up to a torn line, and sent its rows to a dataset.
// It has open windows, alerts, dead letters, rejected input, a repair and an audit.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ROOT, workspace } from './cli.js';

export function released(name) {
  const bytes = readFileSync(join(ROOT, 'test/fixtures/78b5fb7', name));
  return name.endsWith('.gz') ? gunzipSync(bytes) : bytes;
}

/** Each report's lines: as `stored`, `inDataset`, and `finished` by a last run and a repair. */
export const PRINTED = JSON.parse(released('printed.json.gz'));

export const RESUME = ['run', 'contract.yaml', '--input', 'first.csv', 'growing.jsonl'];

/** The store, beside its files as they are once the writer has finished. */
export function releasedWorkspace(t, env) {
  const space = workspace(t, env);
  space.write('latemark.db', released('store.db.gz'));
  for (const name of ['contract.yaml', 'first.csv', 'growing.jsonl']) {
    space.write(name, released(name));
  }
  return space;
}

/** A later release may add fields. */
export function assertHolds(actual, expected, ignored = [], path = '') {
  if (expected === null || typeof expected !== 'object') {
    return assert.equal(actual, expected, `${path}: ${actual} is not ${expected}`);
  }
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, `length of ${path}`);
  for (const [name, value] of Object.entries(expected)) {
    if (!ignored.includes(name)) assertHolds(actual[name], value, ignored, `${path}/${name}`);
  }
}

/** A repair's rows carry its own id and the wall clock. */
const OF_ONE_REPAIR = ['repair_id', 'emitted_at', 'cursor', 'visible_at'];

/** `reports` are lines of `PRINTED`. Those of a later repair are compared in no order. */
export function assertShows({ ok }, reports, { flags = [], isRepairedAgain = false } = {}) {
  // Totals have more digits than a double.
  const parse = (line) => JSON.parse(line.replace(/":(-?[\d.]{16,})/g, '":"$1"'));
  for (const [what, lines] of Object.entries(reports)) {
    const { stdout } = ok(['show', what, '--format', 'jsonl', ...flags]);
    const [actual, expected] = [stdout.split('\n').filter(Boolean), lines].map((some) =>
      some.map(parse),
    );
    if (isRepairedAgain && what === 'corrections') {
      const place = (row) => [row.consumer, row.window_start, row.key, row.new_version].join();
      for (const rows of [actual, expected]) rows.sort((a, b) => (place(a) < place(b) ? -1 : 1));
    }
    assertHolds(actual, expected, isRepairedAgain ? OF_ONE_REPAIR : [], what);
  }
}
