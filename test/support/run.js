import { LocalStore, parseContract, runLocally, showRows } from '../../dist/index.js';
import { JSON_LAYOUT } from '../../dist/formats/index.js';
import { scriptedSource } from '../../dist/tools/index.js';

/** A contract from the object that its file would hold. */
export const contractOf = (written) => parseContract(JSON.stringify(written));

/** One batch of events, or of raw lines. */
export function batchOf(events, firstPosition = 1) {
  const records = events.map((event, index) => ({
    position: firstPosition + index,
    text: typeof event === 'string' ? event : JSON.stringify(event),
  }));
  return { kind: 'element', value: { source: 'test', layout: JSON_LAYOUT, records } };
}

/** Runs events in this process, into a store in memory unless one is given. */
export async function runEvents(written, events, options = {}) {
  const { store = new LocalStore(':memory:', 'create'), firstPosition, ...more } = options;
  const contract = contractOf(written);
  const source = scriptedSource([batchOf(events, firstPosition)]);
  const result = await runLocally({ contract, store, source, ...more });
  return { ...result, contract, store, show: (what, filter) => showRows(store, what, filter) };
}

export const pick = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));
