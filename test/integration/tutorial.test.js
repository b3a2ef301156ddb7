import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BIN, ROOT, workspace } from '../support/cli.js';

const BLOCK = /^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?/gms;
const END_OF_BLOCK = '\u001e';

/** The page's output, in which a line of `…` stands for any lines. */
function patternOf(shown) {
  const parts = shown.split('…\n').map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
  return new RegExp(`^${parts.join('(?:.*\\n)*?')}$`);
}

function follow(t, page, expectedCommands) {
  const blocks = [...readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(BLOCK)];
  const script = [
    'set -eo pipefail',
    'latemark() { "$NODE" "$BIN" "$@"; }',
    ...blocks.map(([, commands]) => `${commands}printf '${END_OF_BLOCK}'`),
  ].join('\n');
  for (const command of expectedCommands) {
    assert.match(script, new RegExp(`^latemark ${command}\\b`, 'm'));
  }
  const env = { ...process.env, NODE: process.execPath, BIN, TMPDIR: workspace(t).dir };
  const result = spawnSync('bash', ['-c', script], { cwd: ROOT, env, encoding: 'utf8' });
  assert.equal(result.status, 0, result.stderr);
  const outputs = result.stdout.split(END_OF_BLOCK);
  for (const [index, [, commands, shown = '']] of blocks.entries()) {
    assert.ok(patternOf(shown).test(outputs[index]), `${commands}printed:\n${outputs[index]}`);
  }
}

test("the tutorial's commands succeed, and print what the page shows", (t) =>
  follow(t, 'tutorial.md', ['init', 'tune', 'run', 'audit', 'repair']));

test('so do those of the retail example', (t) =>
  follow(t, 'retail.md', ['run', 'repair', 'audit']));
