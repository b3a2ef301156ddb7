// A runner that owns the watermark regroups events by window and by id, so a batch is taken apart
// before its shuffles, and another is put together after them.
import { measuresOf } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import { NO_CODE } from '../../formats/dictionary.js';
import { Projection } from '../../formats/events/projection.js';
import type { Selection } from '../../formats/events/selector.js';
import { anyKeyAt, eventAt } from '../../formats/events/single-events.js';
import { FATES } from '../../model/fates.js';
import { inputsOf } from '../../model/measures/measures.js';
import { ROUTES } from '../../model/time/expiry.js';
import { Batcher } from '../../runners/batches.js';
import { columnsCoder, jsonCoder } from '../../runners/coders.js';
import { defineDoFn, defineFlatMap, type Collections } from '../../runners/dofn.js';
import { flattenInGlobalWindow } from '../../runners/flatten.js';
import type { PCollection } from '../../runners/sdk.js';
import { batchOfEntries } from '../../store/ledger-batch.js';
import { expandAdmit } from '../admit/expansion.js';
import type { AdmitSettings } from '../admit/options.js';
import type { ConsumerConfig } from '../consumer/counters.js';
import { consumerEventAt, entryMaker, fateOf } from './outcome.js';
import type { ConsumerEvent, Decided, Fates, Outcome, Skipped } from './outcome.js';
import { admitRevisions } from './revisions.js';

export interface DecideConfig extends ConsumerConfig {
  settings: Omit<AdmitSettings, 'tooLateOnly' | 'keepsHolds'>;
  divertsTooLate: boolean;
  /** Whether the steps below publish nothing for a window until it has ended. */
  firesOnlyOnceEnded: boolean;
}

const RAW: keyof ConsumerEvent = 'raw';
const OUTCOMES_PER_BATCH = 1024;

const takeApart = defineDoFn<DecideConfig, Selection, { events: ConsumerEvent; skipped: Skipped }>(
  'TakeApart',
  { events: jsonCoder(), skipped: jsonCoder() },
  ({ contract, consumer, divertsTooLate }, context) => {
    const keepsRaw = divertsTooLate || hasRevisions(contract, consumer);
    const projection = new Projection(contract);
    const { events, skipped } = context.emit;
    return {
      process: (selection) =>
        context.inTurn(selection.events.length, (row) => {
          const event = eventAt(selection.events, row, projection);
          if (anyKeyAt(selection, row) !== null) {
            return events(consumerEventAt(selection, row, event, keepsRaw));
          }
          const outcome = selection.rejections.has(row) ? 'rejected' : 'filtered';
          skipped({ outcome, event, clockMs: context.clockMs() });
        }),
    };
  },
);

function fatesOf(outcomes: Outcome[], config: ConsumerConfig): Omit<Fates, 'entries'> {
  const fates = new Int32Array(outcomes.length);
  const routes = new Int32Array(outcomes.length).fill(NO_CODE);
  const timesMs = new Float64Array(outcomes.length);
  const watermarksMs = new Float64Array(outcomes.length).fill(NaN);
  const measured = inputsOf(measuresOf(config.consumer)).length;
  let emptyMeasures = 0;
  outcomes.forEach((one, row) => {
    fates[row] = FATES.indexOf(fateOf(one.outcome, config));
    timesMs[row] = one.event.timeMs ?? NaN;
    if (!('window' in one)) return;
    const { event, route, watermarkMs } = one;
    if (route !== null) routes[row] = ROUTES.indexOf(route);
    if (watermarkMs !== null) watermarksMs[row] = watermarkMs;
    if (one.outcome !== 'counted') return;
    for (let at = 0; at < measured; at++) if (event.values[at] === null) emptyMeasures++;
  });
  return { fates, routes, timesMs, watermarksMs, emptyMeasures };
}

const putTogether = defineFlatMap<ConsumerConfig, Outcome, Fates>(
  'PutTogether',
  (config, context) => {
    const entryOf = entryMaker(config);
    const batcher = new Batcher<null, Outcome>(context, OUTCOMES_PER_BATCH, ({ items, holdMs }) => {
      const entries = config.contract.ledger ? batchOfEntries(items.map(entryOf)) : null;
      context.emit.main({ ...fatesOf(items, config), entries }, holdMs);
    });
    return {
      process: (outcome) => batcher.add(null, outcome, context.timestampMs()),
      finishBundle: batcher.flush,
    };
  },
  columnsCoder(),
);

export function expandDecide(
  input: PCollection<Selection>,
  config: DecideConfig,
): Collections<Decided> {
  const { events, skipped } = input.apply(takeApart(config));
  const settings = { ...config.settings, tooLateOnly: RAW, keepsHolds: true };
  const { outcomes, ...decided } = hasRevisions(config.contract, config.consumer)
    ? admitRevisions(events, settings, config.divertsTooLate)
    : admitEvents(events, settings);
  const all = [outcomes, skipped] as PCollection<Outcome>[];
  return { ...decided, fates: flattenInGlobalWindow('Outcomes', all).apply(putTogether(config)) };
}

function admitEvents(events: PCollection<ConsumerEvent>, settings: AdmitSettings) {
  const { admitted, tooLate, verdicts } = expandAdmit(events, settings);
  return { counted: admitted, diverted: tooLate, outcomes: verdicts };
}
