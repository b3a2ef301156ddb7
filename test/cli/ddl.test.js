import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect } from '../../dist/store/index.js';
import { ROOT, workspace } from '../support/cli.js';

const CONTRACT = join(ROOT, 'examples/receipts/contract.yaml');

test('the SQLite DDL makes what a run makes', (t) => {
  const { ok, dir } = workspace(t);
  ok(['run', CONTRACT, '--input', join(ROOT, 'examples/receipts/receipts.jsonl')]);
  const objectsIn = (database) => {
    t.after(() => database.close());
    return database.prepare('SELECT name, sql FROM sqlite_schema ORDER BY name').all();
  };
  const printed = connect(':memory:');
  printed.exec(ok(['ddl', CONTRACT]).stdout);
  assert.deepEqual(objectsIn(printed), objectsIn(connect(join(dir, 'latemark.db'))));
});

test("BigQuery's DDL is typed, partitioned and clustered, in the named dataset", (t) => {
  const { stdout } = workspace(t).ok(['ddl', CONTRACT, '--bigquery', 'shop-1.metrics']);
  const table = stdout
    .split(';\n')
    .find((one) => one.includes('EXISTS `shop-1.metrics.panes_books`'));
  assert.match(table, /`revenue` NUMERIC/);
  assert.match(table, /PARTITION BY DATE\(`window_start`\)\nCLUSTER BY `window_start`, `key`/);
});
