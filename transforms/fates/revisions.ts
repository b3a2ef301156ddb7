// `admit` for events that have revisions, from Beam's own parts. A window knows an id under any key.
import { asAmendment, marksFor, revisionIn } from '../../model/revisions.js';
import { outcomeInTime, outcomeOnceExpired, type RevisionOutcome } from '../../model/revisions.js';
import type { Verdict } from '../../model/time/admission.js';
import { windowFinder } from '../../model/time/windows.js';
import type { Batch } from '../../runners/batches.js';
import { jsonCoder, keyedCoder } from '../../runners/coders.js';
import { defineDoFn, defineFlatMap } from '../../runners/dofn.js';
import { flattenInGlobalWindow, windowIntoGlobal } from '../../runners/flatten.js';
import type { KV, PCollection } from '../../runners/sdk.js';
import {
  addUnseenToLarge,
  isInLarge,
  LARGE_SET_PARTS,
  partsOfLarge,
} from '../../runners/seen-texts.js';
import { defineStatefulDoFn } from '../../runners/stateful-dofn.js';
import { shardedById } from '../admit/duplicates.js';
import { gated, verdictOf } from '../admit/gate.js';
import type { AdmitSettings } from '../admit/options.js';
import type { ConsumerEvent, Judged, Outcome } from './outcome.js';

interface Checked {
  events: ConsumerEvent[];
  outcomes: RevisionOutcome[];
}

/** No mark has a colon. */
const markOf = (mark: string, id: string) => `${mark}:${id}`;

function marksOf({ id, values }: ConsumerEvent): string[] {
  return id === null ? [] : marksFor(revisionIn(values)).map((mark) => markOf(mark, id));
}

const check = defineStatefulDoFn<null, Batch<ConsumerEvent>, string[], { checked: Checked }>(
  'CheckRevisions',
  { coders: { checked: jsonCoder() }, timer: false, parts: LARGE_SET_PARTS },
  (_, { emit }) => ({
    partsFor: (batches, state) =>
      partsOfLarge(
        state,
        batches.flatMap(({ items }) => items.flatMap(marksOf)),
      ),
    process(_key, batches, state) {
      const events = batches.flatMap(({ items }) => items);
      const added = new Set<string>();
      const outcomes = events.map(({ id, values }) => {
        const has = (mark: string) =>
          added.has(markOf(mark, id!)) || isInLarge(state, markOf(mark, id!));
        const add = (mark: string) => !has(mark) && added.add(markOf(mark, id!)).size > 0;
        return outcomeInTime(revisionIn(values), id === null ? null : { has, add });
      });
      addUnseenToLarge(state, [...added]);
      emit.checked({ events, outcomes });
    },
  }),
);

function withOutcome(verdict: Verdict<ConsumerEvent>, outcome: RevisionOutcome): Outcome {
  const { event, clockMs } = verdict;
  if (outcome === 'filtered') return { outcome, event: { ...event, raw: null }, clockMs };
  const values = outcome === 'amendment' ? asAmendment(event.values) : event.values;
  const raw = outcome === 'amendment' || outcome === 'too_late' ? event.raw : null;
  return { ...verdict, outcome, event: { ...event, values, raw } };
}

const decide = defineDoFn<
  AdmitSettings,
  Checked,
  { counted: KV<string, ConsumerEvent>; outcomes: Outcome }
>('DecideRevisions', { counted: keyedCoder(), outcomes: jsonCoder() }, ({ window }, context) => {
  const find = windowFinder(window);
  const { emit } = context;
  return {
    process({ events, outcomes }) {
      events.forEach((event, at) => {
        const verdict = verdictOf(event, 'counted', find(event.timeMs), context.clockMs());
        emit.outcomes(withOutcome(verdict, outcomes[at]!));
        if (outcomes[at] === 'counted')
          emit.counted({ key: event.key, value: { ...event, raw: null } });
      });
    },
  };
});

const decideExpired = defineFlatMap<null, Verdict<ConsumerEvent>, Outcome>(
  'DecideExpired',
  (_, { emit }) => ({
    process: (verdict) =>
      emit.main(withOutcome(verdict, outcomeOnceExpired(revisionIn(verdict.event.values)))),
  }),
);

const keepDiverted = defineFlatMap<{ divertsTooLate: boolean }, Outcome, Judged>(
  'KeepDiverted',
  ({ divertsTooLate }, { emit }) => ({
    process(one) {
      if (one.outcome === 'amendment' || (one.outcome === 'too_late' && divertsTooLate))
        emit.main(one);
    },
  }),
);

export function admitRevisions(
  events: PCollection<ConsumerEvent>,
  settings: AdmitSettings,
  divertsTooLate: boolean,
) {
  // An event that is in time may still be diverted, so it keeps its text.
  const { inTime, tooLate } = gated(events, { ...settings, tooLateOnly: null });
  const sharded = shardedById(inTime, { ...settings, isAcrossKeys: true });
  const { checked } = (sharded as PCollection<KV<string, Batch<ConsumerEvent>>>).apply(check(null));
  const decided = windowIntoGlobal('UnwindowChecked', checked).apply(decide(settings));
  const expired = (tooLate as PCollection<Verdict<ConsumerEvent>>).apply(decideExpired(null));
  const outcomes = settings.isBounded
    ? decided.outcomes
    : flattenInGlobalWindow('Verdicts', [expired, decided.outcomes]);
  return {
    counted: decided.counted,
    diverted: outcomes.apply(keepDiverted({ divertsTooLate })),
    outcomes,
  };
}
