// node bench/computed.js [EVENTS] [ROUNDS]
// The job with one computed field and one filter expression, beside the plain job. Each changes no
// value and passes every event, so the two jobs do the same work after parsing and must agree.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertSame, ownOutput } from './agreement.js';
import {
  BASE,
  contractWith,
  emptyStore,
  inTurn,
  latemark,
  printFigures,
  reportTarget,
  WORK,
  workload,
} from './measure.js';

const [events = 5_000_000, rounds = 3] = process.argv.slice(2, 4).map(Number);
const MOST = 1.3;

const sales = {
  ...BASE.consumers.sales,
  where: "net != 0 && key != 'test'",
  measures: { count: 'count', total: 'sum(net)' },
};
writeFileSync(join(WORK, 'same.js'), 'export default (event) => event;\n');
const contracts = {
  Plain: {},
  Computed: {
    fields: { net: "key == 'refund' ? -value : value * 1.25 * 0.8" },
    consumers: { sales },
  },
  Transform: { transform: './same.js' },
};

const input = workload(events);
const jobs = Object.entries(contracts).map(([name, changes]) => {
  const contract = contractWith(name, { ledger: true, ...changes });
  return [name, () => latemark('run', contract, '--input', input, '--store', emptyStore(name))];
});
const figures = inTurn(Object.fromEntries(jobs), rounds);
const outputOf = (name) => ownOutput(join(WORK, `${name}.db`));
for (const name of ['Computed', 'Transform']) {
  assertSame(name, await outputOf(name), await outputOf('Plain'));
}

console.log('| Events | Job | Wall s | CPU s | Peak MiB |\n|--:|---|--:|--:|--:|');
printFigures(events.toLocaleString('en-US'), figures);
console.log();
const areMet = ['wall', 'cpu'].map((figure) =>
  reportTarget(
    `With expressions, ${figure} against the plain job's`,
    figures.Computed[figure] / figures.Plain[figure],
    MOST,
  ),
);
process.exitCode = areMet.includes(false) ? 1 : 0;
