import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { FileSource, LocalStore, runLocally, showRows } from '../../dist/index.js';
import { readOnce } from '../../dist/sources/index.js';
import { repair } from '../../dist/tools/index.js';
import { jsonLines, workspace } from './cli.js';
import { audited } from './reports.js';
import { contractOf } from './run.js';

/** Lines of one window, with no ids. Values that are powers of ten show in a total which counted. */
export const lines = (...values) => jsonLines(values.map((v) => ({ t: 1, k: 'a', v })));

/** Files that change between commands on one store, all in this process. */
export function folder(t, written = {}) {
  const space = workspace(t);
  const store = new LocalStore(':memory:', 'create');
  const at = (name) => join(space.dir, name);
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const main = { key: 'k', window: '10ms', measures: { total: 'sum(v)' }, ...written.main };
  const contract = {
    events: { time: 't', timeFormat: 'millis', ...written.events },
    consumers: { main, ...written.others },
  };
  const inputOf = (names) =>
    names && ((read, run) => readOnce({ contract: read, paths: names.map(at), warn, ...run }));
  const run = (names, { fresh, keepOpen, ...options } = {}) => {
    const parsed = contractOf(contract);
    const source = new FileSource(names.map(at), parsed, { warn, ...options });
    return runLocally({ contract: parsed, store, source, fresh, keepOpen });
  };
  const show = (what, filter) => showRows(store, what, { consumer: 'main', ...filter });
  return {
    contract,
    store,
    warnings,
    show,
    write: space.write,
    append: (name, text) => appendFileSync(at(name), text),
    copy: (from, to) => copyFileSync(at(from), at(to)),
    move: (from, to) => renameSync(at(from), at(to)),
    remove: (name) => rmSync(at(name)),
    gzip(name) {
      space.write(`${name}.gz`, gzipSync(readFileSync(at(name))));
      rmSync(at(name));
    },
    read: (names, options) => run(names, { ...options, keepOpen: true }),
    finish: run,
    audit: (names) => audited(store, { input: inputOf(names) }),
    repair({ input, rejected, mend }) {
      const mended = structuredClone(contract);
      mend?.(mended);
      const options = { input: inputOf(input), rejected, contract: mend && contractOf(mended) };
      return repair(store, { consumer: 'main', ...options });
    },
    total: async (consumer = 'main') =>
      (await show('results', { consumer })).reduce((sum, { total }) => sum + Number(total), 0),
    rejected: async () => (await showRows(store, 'rejected')).map(({ reason }) => reason),
  };
}
