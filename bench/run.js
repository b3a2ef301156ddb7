// npm run bench -- [EVENTS…] [--rounds N] [--no-flink]
// Checks that Latemark, Flink and plain Node agree, then times them in turn.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { LocalStore, showRows } from '../dist/index.js';
import { flinkPeer } from './flink.js';
import {
  BENCH,
  emptyStore,
  inTurn,
  latemark,
  measure,
  printFigures,
  WORK,
  workload,
} from './measure.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' }, 'no-flink': { type: 'boolean' } },
});
const sizes = positionals.length > 0 ? positionals.map(Number) : [10_000, 1_000_000, 5_000_000];

/** The window, delay and lateness of contract.yaml. */
const SETTINGS = ['60000', '10000', '120000'];
const contract = join(BENCH, 'contract.yaml');
const withLedger = join(WORK, 'with-ledger.yaml');
writeFileSync(withLedger, readFileSync(contract, 'utf8').replace('ledger: false', 'ledger: true'));
const flink = values['no-flink'] ? undefined : flinkPeer(SETTINGS);

function peerOutput(name) {
  const rows = (file) =>
    readFileSync(join(WORK, name, file), 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return [
    ...rows('panes-0.jsonl').map(
      (row) => `${row.key} ${row.start} ${row.pane + 1} ${row.count} ${row.sum}`,
    ),
    ...rows('late-0.jsonl').map((row) => `late ${row.id} ${row.event_time}`),
  ].sort();
}

/** The peers write no closing row. */
async function ownOutput(name) {
  const store = new LocalStore(join(WORK, `${name}.db`));
  const panes = (await showRows(store, 'panes')).filter(({ timing }) => timing !== 'CLOSE');
  const late = await showRows(store, 'late');
  await store.close();
  return [
    ...panes.map(
      (row) => `${row.key} ${row.window_start} ${row.version} ${row.count} ${row.total}`,
    ),
    ...late.map((row) => `late ${row.id} ${row.event_time}`),
  ].sort();
}

function assertSame(name, actual, expected) {
  const at = expected.findIndex((line, index) => line !== actual[index]);
  assert.ok(at < 0, `${name} has "${actual[at]}" where plain Node has "${expected[at]}"`);
  assert.equal(actual.length, expected.length, `${name} has more rows than plain Node`);
}

console.log('| Events | Program | Wall s | CPU s | Peak MiB |\n|--:|---|--:|--:|--:|');
const misses = [];
for (const size of sizes) {
  const input = workload(size);
  const nodeArgs = [join(BENCH, 'plain-node.js'), input, join(WORK, 'out-node'), ...SETTINGS];
  const jobs = {
    Latemark: () => latemark('run', contract, '--input', input, '--store', emptyStore('plain')),
    'Latemark, ledger on': () =>
      latemark('run', withLedger, '--input', input, '--store', emptyStore('ledger')),
    ...(flink && { 'Flink 2.2': () => flink(input, join(WORK, 'out-flink')) }),
    'Plain Node': () => measure(process.execPath, nodeArgs),
  };
  for (const job of Object.values(jobs)) job();
  const expected = peerOutput('out-node');
  for (const name of ['plain', 'ledger'])
    assertSame(`Latemark (${name})`, await ownOutput(name), expected);
  if (flink) assertSame('Flink', peerOutput('out-flink'), expected);

  const figures = inTurn(jobs, Number(values.rounds));
  printFigures(size.toLocaleString('en-US'), figures);
  const { Latemark: own, 'Latemark, ledger on': ledger, 'Flink 2.2': peer } = figures;
  for (const figure of peer ? ['wall', 'cpu', 'mib'] : []) {
    if (own[figure] >= peer[figure]) misses.push(`${size}: not ahead of Flink in ${figure}`);
  }
  if (ledger.wall > 2 * own.wall) misses.push(`${size}: the ledger more than doubles the time`);
}
for (const miss of misses) console.error(`Missed at ${miss}.`);
process.exitCode = misses.length > 0 ? 1 : 0;
