import { admissionRuleOf, byKind, finalAfterMs } from '../contract/contract.js';
import type { AbsenceConsumer, Consumer, Contract, WindowConsumer } from '../contract/contract.js';
import type { ParsedEvent } from '../formats/events/event.js';
import type { KeyedEvent } from '../formats/events/projection.js';
import { flattenInGlobalWindow, windowIntoGlobal } from '../runners/flatten.js';
import type { KV, PCollection } from '../runners/sdk.js';
import { afterWatermark, never, triggerOf } from '../runners/triggers.js';
import { intoWindows } from '../runners/windows.js';
import { ALERT_VERSIONS } from '../store/alerts.js';
import type { RunIdentity } from '../store/identity.js';
import { panesTable } from '../store/panes.js';
import type { Row, Table } from '../store/relation.js';
import { DEAD_LETTERS, HEALTH_SAMPLES, LEDGER, REJECTED } from '../store/tables.js';
import { admit } from '../transforms/admit/admit.js';
import { alertsOf, type AbsenceConfig } from '../transforms/consumer/absence.js';
import { account, toDeadLetter, type Outcome } from '../transforms/consumer/account.js';
import { combineMeasures } from '../transforms/consumer/combine.js';
import { configOf, type ConsumerConfig } from '../transforms/consumer/counters.js';
import { markPartial, muteAlerts, type DrainConfig } from '../transforms/consumer/drain-guard.js';
import { label } from '../transforms/consumer/label.js';
import { select } from '../transforms/consumer/select.js';
import { totalHealth } from '../transforms/consumer/total-health.js';
import { shiftBack, shifted } from '../transforms/time-shift.js';
import { track } from '../transforms/track/track.js';
import type { LocalProfile, Profile } from './profile.js';

export interface ConsumerGraph {
  contract: Contract;
  identity: RunIdentity;
  profile: Profile;
}

export type Write = <T extends Row>(stepName: string, table: Table, rows: PCollection<T>) => void;

type Counted = PCollection<KV<string, KeyedEvent>>;

/** One consumer's steps, from parsed events to its rows, dead letters and ledger. */
export function applyConsumer(
  input: PCollection<ParsedEvent>,
  consumer: Consumer,
  { contract, identity, profile }: ConsumerGraph,
  write: Write,
): void {
  const config = { ...configOf(consumer, identity), contract };
  const tracked = profile.kind === 'local' ? input.apply(tracking(consumer, profile)) : input;
  const selected = tracked.apply(select(config));
  write('WriteRejected', REJECTED, selected.rejected);

  const rule = admissionRuleOf(consumer);
  const { admitted, tooLate, verdicts } = selected.events.apply(
    admit<KeyedEvent>({
      ...rule,
      removeDuplicates: rule.removeDuplicates && contract.events.id.length > 0,
      shiftMs: shiftOf(consumer, profile),
      isBounded: profile.kind === 'batch',
      horizonMs: profile.kind === 'streaming' ? profile.horizonMs : undefined,
    }),
  );
  if (consumer.tooLate !== 'drop') {
    write('WriteDeadLetters', DEAD_LETTERS, tooLate.apply(toDeadLetter(config)));
  }
  const outcomes = [verdicts, selected.skipped] as PCollection<Outcome>[];
  const accounted = flattenInGlobalWindow('Outcomes', outcomes).apply(
    account({ ...config, isInOrder: profile.kind === 'local' }),
  );
  if (contract.ledger) write('WriteLedger', LEDGER, accounted.ledger);

  const health = byKind(consumer, {
    window: (own) => applyWindows(admitted, { ...config, consumer: own }, profile, write),
    absence: (own) => applyAbsence(admitted, { ...config, consumer: own }, profile, write),
  });
  // The direct runner's checkpoints sample the steps' counters instead.
  if (profile.kind === 'local') return;
  const samples = flattenInGlobalWindow('Health', [selected.health, accounted.health, ...health]);
  const totals = profile.kind === 'batch' ? samples.apply(totalHealth()) : samples;
  write('WriteHealth', HEALTH_SAMPLES, totals);
}

/** How much of the consumer's delay is applied by moving timestamps: see `time-shift.ts`. */
function shiftOf({ watermark }: Consumer, profile: Profile): number {
  return profile.kind === 'local' && !profile.isExpanded ? 0 : watermark.delayMs;
}

function tracking(consumer: Consumer, profile: LocalProfile) {
  const shiftMs = shiftOf(consumer, profile);
  return track<ParsedEvent>({
    consumer: consumer.name,
    policy: { ...consumer.watermark, delayMs: consumer.watermark.delayMs - shiftMs },
    isScripted: profile.isScripted,
    // The end of input closes every window, but it is not a silence.
    endsPastProgressMs: byKind(consumer, { window: () => null, absence: () => shiftMs }),
  });
}

function drainOf(profile: Profile, runId: string): DrainConfig | undefined {
  if (profile.kind !== 'streaming' || profile.ending.by !== 'drain') return undefined;
  return { runId, dataset: profile.ending.markersIn };
}

function applyWindows(
  events: Counted,
  config: ConsumerConfig<WindowConsumer>,
  profile: Profile,
  write: Write,
) {
  const { consumer } = config;
  const { early, late, allowedLatenessMs, mode } = consumer;
  const shiftMs = shiftOf(consumer, profile);
  const trigger = afterWatermark({ early: early && triggerOf(early), late: triggerOf(late) });
  // A batch has one pane, which some runners call the last only when no lateness is allowed.
  const timing =
    profile.kind === 'batch'
      ? { trigger: afterWatermark({ late: never() }) }
      : { trigger, allowedLatenessMs };
  const window = shifted(consumer.window, shiftMs);
  const { rows, health } = events
    .apply(intoWindows<KV<string, KeyedEvent>>({ window, mode, ...timing }))
    .apply(combineMeasures<KeyedEvent>(consumer.measures))
    .apply(shiftBack(shiftMs))
    .apply(label(config));
  const drain = drainOf(profile, config.runId);
  const guard = drain && markPartial({ ...drain, dueAfterMs: finalAfterMs(consumer) });
  const guarded = guard ? windowIntoGlobal('UnwindowRows', rows).apply(guard) : rows;
  write('WriteRows', panesTable(consumer), guarded);
  return [health];
}

function applyAbsence(
  events: Counted,
  config: ConsumerConfig<AbsenceConsumer>,
  profile: Profile,
  write: Write,
) {
  const shiftMs = shiftOf(config.consumer, profile);
  const alerts = alertsOf(events, { ...config, shiftMs, inputEnd: inputEndOf(profile) });
  const drain = drainOf(profile, config.runId);
  write('WriteAlerts', ALERT_VERSIONS, drain ? alerts.apply(muteAlerts(drain)) : alerts);
  return [];
}

function inputEndOf(profile: Profile): AbsenceConfig['inputEnd'] {
  switch (profile.kind) {
    case 'local':
      return 'none';
    case 'batch':
      return profile.lastProgressMs;
    case 'streaming':
      return profile.ending.by === 'drain' ? 'clock' : profile.ending.lastProgressMs;
  }
}
