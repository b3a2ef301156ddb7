// node bench/sort.js [EVENTS]
// A run of the shuffled workload with --sort, against a run of it in order.
import { join } from 'node:path';
import { BENCH, emptyStore, execute, latemark, printFigures, WORK, workload } from './measure.js';

const [events = 3_000_000] = process.argv.slice(2).map(Number);
const ordered = workload(events);
const shuffled = join(WORK, 'shuffled.jsonl');
execute('shuf', [ordered, '--output', shuffled]);

function run(name, ...input) {
  const store = ['--store', emptyStore(name)];
  const figures = latemark('run', join(BENCH, 'contract.yaml'), ...store, '--input', ...input);
  const [health] = JSON.parse(latemark('show', 'health', ...store, '--format', 'json').stdout).rows;
  return { ...figures, health };
}

const [plain, sorted] = [run('ordered', ordered), run('sorted', shuffled, '--sort')];
console.log('| Events | Job | Wall s | CPU s | Peak MiB |\n|--:|---|--:|--:|--:|');
printFigures(events.toLocaleString('en-US'), { 'in order': plain, 'shuffled, --sort': sorted });

// Events with equal arrivals keep the order of the shuffle, which can move a few across an expiry.
const gap = Math.abs(plain.health.counted - sorted.health.counted);
if (plain.health.received !== sorted.health.received || gap > events / 100_000) {
  throw new Error(`The runs disagree: ${JSON.stringify([plain.health, sorted.health])}`);
}
console.log(`Counted: ${plain.health.counted} in order, ${sorted.health.counted} sorted.`);
