import { jsonPayload } from '../../formats/events/payload.js';
import { defineFlatMap } from '../../runners/dofn.js';
import type { LedgerEntry } from '../../store/ledger-batch.js';
import type { NewRow } from '../../store/relation.js';
import { inputId, type DEAD_LETTERS } from '../../store/tables.js';
import type { ConsumerConfig } from '../consumer/counters.js';
import { entryMaker, type Judged } from './outcome.js';

type DeadLetter = NewRow<typeof DEAD_LETTERS>;

/** Keeps a diverted event whole. */
export const toDeadLetter = defineFlatMap<ConsumerConfig, Judged, DeadLetter>(
  'DeadLetter',
  (config, { emit }) => {
    const entryOf = entryMaker(config);
    return {
      process(verdict) {
        const { source, position, raw } = verdict.event;
        const letter = entryOf(verdict) as LedgerEntry & DeadLetter;
        letter.input_id = inputId(config.runId, source, position);
        letter.payload = jsonPayload(raw!, config.contract.events);
        emit.main(letter);
      },
    };
  },
);
