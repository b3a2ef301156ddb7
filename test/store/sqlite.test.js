import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect } from '../../dist/store/index.js';
import { workspace } from '../support/cli.js';

const SLOW_WRITER = `
  import { connect } from '${new URL('../../dist/store/index.js', import.meta.url)}';
  const database = connect(process.argv[1]);
  database.exec('BEGIN EXCLUSIVE; CREATE TABLE numbers AS SELECT 7 AS n');
  console.log('locked');
  setTimeout(() => database.exec('COMMIT'), 500);`;

test('a reader waits for a file that another program has locked', async (t) => {
  const path = join(workspace(t).dir, 'locked.db');
  const writer = spawn(process.execPath, ['--input-type=module', '-e', SLOW_WRITER, path]);
  await once(writer.stdout, 'data');
  const reader = connect(path, { readOnly: true });
  t.after(() => reader.close());
  assert.equal(reader.prepare('SELECT n FROM numbers').pluck().get(), 7);
});
