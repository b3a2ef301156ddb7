import { FileSource, LocalStore, runLocally, UsageError } from '../../../dist/index.js';
import { readOnce } from '../../../dist/sources/index.js';
import { repair } from '../../../dist/tools/index.js';
import { contractOf } from '../run.js';
import { WINDOW_MS } from './logs.js';

const MEASURES = { n: 'count', total: 'sum(v)' };

/** Edits of the contract. Those that a run refuses are undone. */
export const CHANGES = {
  'longer delay': ({ consumers }) => (consumers.main.delay = '2s'),
  'no delay': ({ consumers }) => (consumers.main.delay = '0'),
  'longer lateness': ({ consumers }) => (consumers.main.allowedLateness = '3s'),
  'no lateness': ({ consumers }) => (consumers.main.allowedLateness = '0'),
  'early rows': ({ consumers }) => (consumers.main.earlyEvery = { events: 2 }),
  'new measure': ({ consumers }) => (consumers.main.measures.again = 'sum(v)'),
  'new consumer': ({ consumers }) => (consumers.extra = { window: '2s' }),
  'note optional': ({ events }) => delete events.required,
  'other key': ({ consumers }) => (consumers.main.key = 'other'),
  'other id': ({ events }) => (events.id = 'v'),
  'other partition': ({ events }) => (events.partition = 'k'),
};

/** Mended contracts for a repair. */
export const MENDS = {
  none: undefined,
  'note optional': CHANGES['note optional'],
  'other key': (written) => (CHANGES['note optional'](written), CHANGES['other key'](written)),
};

export class Killed extends Error {}

/** Gives commands on one store, and does what a refusal tells it to. */
export class Operator {
  store = new LocalStore(':memory:', 'create');
  refusals = [];
  hasRun = false;
  /** The contract that the store last accepted. */
  #accepted;

  constructor({ hasIds, panes, readsOneByOne }) {
    const main = { key: 'k', window: `${WINDOW_MS}ms`, panes, measures: { ...MEASURES } };
    // A consumer that may fail makes the source hand on each record alone, with a checkpoint after it.
    const spare = { window: '1s', where: { k: 'none' }, tooLate: readsOneByOne ? 'fail' : 'drop' };
    const events = {
      time: 't',
      timeFormat: 'millis',
      required: ['note'],
      ...(hasIds && { id: 'id' }),
    };
    this.written = { events, consumers: { main, spare } };
    this.#accepted = structuredClone(this.written);
  }

  /** False if it was refused. */
  async run(paths, { keepOpen = true, fresh, dies, changedFiles, sort } = {}) {
    const contract = contractOf(this.written);
    const stopping = new AbortController();
    const source = new FileSource(paths, contract, { changedFiles, sort });
    if (dies) interrupt(source, dies, stopping);
    const onCheckpoint = () => {
      this.hasRun = true;
      this.#accepted = structuredClone(this.written);
    };
    const options = { store: this.store, stop: stopping.signal, observers: [{ onCheckpoint }] };
    try {
      await runLocally({ contract, source, keepOpen, fresh, ...options });
      return true;
    } catch (error) {
      if (error instanceof Killed) return true;
      this.#noteRefusal(error);
      const wasEdited = JSON.stringify(this.written) !== JSON.stringify(this.#accepted);
      if (wasEdited && /Undo that/.test(error.message)) {
        this.written = structuredClone(this.#accepted);
        return this.run(paths, { keepOpen, fresh, dies, changedFiles, sort });
      }
      if (/cannot begin/.test(error.message)) {
        this.written = structuredClone(this.#accepted);
        if (wasEdited) return this.run(paths, { keepOpen, fresh, dies, changedFiles, sort });
      }
      if (changedFiles || !/has grown since/.test(error.message)) return false;
      return this.run(paths, { keepOpen, fresh, dies, sort, changedFiles: 'continue' });
    }
  }

  async repair({ paths, rejected, mend }) {
    const written = structuredClone(this.#accepted);
    mend?.(written);
    const input = paths && ((contract, run) => readOnce({ contract, paths, ...run }));
    const contract = mend && contractOf(written);
    try {
      return await repair(this.store, { consumer: 'main', rejected, input, contract });
    } catch (error) {
      this.#noteRefusal(error);
    }
  }

  #noteRefusal(error) {
    if (!(error instanceof UsageError)) throw error;
    this.refusals.push(error.message);
  }
}

/** A kill loses all since the last checkpoint. A stop takes one more. */
export function interrupt(source, { how, afterSignals }, stopping) {
  const signals = source.signals.bind(source);
  source.checkpointEveryMs = 0;
  source.signals = async function* (stop) {
    let count = 0;
    for await (const signal of signals(stop)) {
      const isLast = count++ === afterSignals;
      if (isLast && how === 'stop') stopping.abort();
      if (isLast && how === 'kill') throw new Killed();
      yield signal;
    }
  };
}
