import { measuresOf, type Contract } from '../../contract/contract.js';
import { FATES } from '../../model/fates.js';
import { collect } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import type { Showable } from '../show/reports.js';
import { show } from '../show/show.js';
import { rowText } from './expectation.js';

/**
 * How a run on a portable runner differs from the direct runner's. `differences` must be empty.
 * `departures` are rows on the way to the totals, which Beam leaves a runner some freedom in.
 */
export async function compareRuns(contract: Contract, direct: Store, portable: Store) {
  const measures = contract.consumers.flatMap(measuresOf);
  const number = ['consumer', 'key', 'window_start', ...measures.map(({ name }) => name)];
  const compare = async (what: Showable, fields: string[]) => {
    const ours = await linesOf(direct, what, fields);
    const theirs = await linesOf(portable, what, fields);
    return [
      ...lessEach(ours, theirs).map((line) => `${what}: only the direct runner has ${line}`),
      ...lessEach(theirs, ours).map((line) => `${what}: only this runner has ${line}`),
    ];
  };
  const differences = [
    ...(await compare('results', [...number, 'window_end', 'events_counted', 'unrepaired'])),
    ...(await compare('ledger', ['consumer', 'position', 'key', 'window_start', 'fate'])),
    ...(await compare('late', ['consumer', 'position', 'payload'])),
    ...(await compare('rejected', ['consumer', 'position', 'reason'])),
    ...(await compare('alerts', ['consumer', 'key', 'last_seen', 'state'])),
    ...(await compare('health', ['consumer', 'received', ...FATES, 'empty_measures'])),
  ];
  return {
    differences,
    departures: await compare('panes', [...number, 'version', 'timing', 'status']),
  };
}

async function linesOf(store: Store, what: Showable, fields: string[]): Promise<string[]> {
  const lines: string[] = [];
  for (const { columns, pages } of await show(store, what)) {
    const present = fields.filter((name) => name in columns);
    for (const row of await collect(pages)) lines.push(rowText(row, columns, present));
  }
  return lines;
}

/** `lines` without one copy of each of `others`. */
function lessEach(lines: readonly string[], others: readonly string[]): string[] {
  const copies = new Map<string, number>();
  for (const line of others) copies.set(line, (copies.get(line) ?? 0) + 1);
  return lines.filter((line) => {
    const left = copies.get(line) ?? 0;
    copies.set(line, left - 1);
    return left <= 0;
  });
}
