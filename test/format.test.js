// Each fixture is a store that was written at that format and left open half-way through its
// events. A fixture is never made again: a later format must migrate it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { connect, FORMAT_VERSION } from '../dist/store/index.js';
import { ROOT, workspace } from './support/cli.js';
import { pick } from './support/run.js';

const RELEASED_FORMATS = [1];

const fixture = (version, name) =>
  readFileSync(join(ROOT, `test/fixtures/format-${version}`, name));

for (const version of RELEASED_FORMATS) {
  test(`a store of format ${version} resumes, and ends as an undisturbed run does`, (t) => {
    const { ok, show, write } = workspace(t);
    write('latemark.db', gunzipSync(fixture(version, 'store.db.gz')));
    const [contract, events] = ['contract.yaml', 'receipts.jsonl'].map((name) =>
      write(name, fixture(version, name)),
    );
    assert.equal(show('health')[0].received, 7);
    ok(['run', contract, '--input', events]);
    ok(['run', contract, '--input', events, '--store', 'whole.db']);
    const rows = (...store) =>
      pick(
        show('panes', ...store),
        'consumer',
        'key',
        'window_start',
        'version',
        'status',
        'events_counted',
        'revenue',
      );
    assert.deepEqual(rows(), rows('--store', 'whole.db'));
    ok(['audit']);
  });
}

test('a store of a later format is refused', (t) => {
  const { dir, run, write } = workspace(t);
  const store = connect(join(dir, write('latemark.db', gunzipSync(fixture(1, 'store.db.gz')))));
  store.pragma(`user_version = ${FORMAT_VERSION + 1}`);
  store.close();
  assert.match(run(['show', 'results']).stderr, /Upgrade Latemark/);
});
