import { isWindowed, type Consumer, type WindowConsumer } from '../contract/contract.js';
import type { ParsedEvent } from '../formats/events/event.js';
import { asWindows } from '../model/time/silence.js';
import { merged, unwindowed } from '../runners/flatten.js';
import type { KV, PCollection } from '../runners/sdk.js';
import { afterWatermark, never, triggerOf } from '../runners/triggers.js';
import { intoWindows, shifted } from '../runners/windows.js';
import { ALERT_VERSIONS } from '../store/alerts.js';
import { panesTable } from '../store/panes.js';
import type { Row, Table } from '../store/relation.js';
import { DEAD_LETTERS, HEALTH_SAMPLES, LEDGER, REJECTED } from '../store/tables.js';
import { admit } from '../transforms/admit/admit.js';
import { alertsOf } from '../transforms/consumer/absence.js';
import { account, toDeadLetter, type Outcome } from '../transforms/consumer/account.js';
import { summarise } from '../transforms/consumer/combine.js';
import type { ConsumerConfig } from '../transforms/consumer/counters.js';
import { markPartial, muteAlerts } from '../transforms/consumer/drain-guard.js';
import { label } from '../transforms/consumer/label.js';
import { select, type KeyedEvent } from '../transforms/consumer/select.js';
import { totalHealth } from '../transforms/consumer/total-health.js';
import { trackFor } from '../transforms/track/track.js';
import type { GraphOptions } from './graph.js';

export type Write = <T extends Row>(stepName: string, table: Table, rows: PCollection<T>) => void;

type Admitted = PCollection<KV<string, KeyedEvent>>;

/** One consumer's steps, from parsed events to its rows, dead letters and ledger. */
export function applyConsumer(
  input: PCollection<ParsedEvent>,
  consumer: Consumer,
  options: GraphOptions,
  write: Write,
): void {
  const { contract, identity, watermark, horizonMs, isBounded } = options;
  const isDirect = watermark !== 'runner';
  const { delayMs } = consumer.watermark;
  const shiftMs = !isDirect || options.shiftsByDelay ? delayMs : 0;
  const { runId } = identity;
  const config = {
    ...identity.consumers[consumer.name]!,
    contract,
    consumer,
    runId,
    shiftMs,
    isDirect,
  };

  const isScripted = watermark === 'scripted';
  const ending = { endsAtProgress: !isWindowed(consumer), shiftMs };
  const tracking = { ...consumer.watermark, delayMs: delayMs - shiftMs, isScripted, ...ending };
  const tracked = isDirect ? input.apply(trackFor<ParsedEvent>(consumer.name, tracking)) : input;
  const selected = tracked.apply(select(config));
  write('WriteRejected', REJECTED, selected.rejected);

  // A second heartbeat changes nothing, and ids would need a set for every millisecond.
  const removeDuplicates = isWindowed(consumer) && contract.events.id.length > 0;
  const { window, allowedLatenessMs } = isWindowed(consumer) ? consumer : asWindows(consumer);
  const { admitted, tooLate, verdicts } = selected.events.apply(
    admit<KeyedEvent>({
      window,
      allowedLatenessMs,
      shiftMs,
      horizonMs,
      isBounded,
      removeDuplicates,
    }),
  );
  if (consumer.tooLate !== 'drop') {
    write('WriteDeadLetters', DEAD_LETTERS, tooLate.apply(toDeadLetter(config)));
  }
  const outcomes = [verdicts, selected.skipped] as PCollection<Outcome>[];
  const accounted = merged('Outcomes', outcomes).apply(account(config));
  if (contract.ledger) write('WriteLedger', LEDGER, accounted.ledger);

  const health = [selected.health, accounted.health];
  const drain = options.mayBeDrained ? { runId, sink: options.sink } : undefined;
  if (isWindowed(consumer)) {
    const panes = applyWindows(admitted, { ...config, consumer }, isBounded);
    const dueAfterMs = delayMs + allowedLatenessMs;
    const rows = drain
      ? unwindowed('UnwindowRows', panes.rows).apply(markPartial({ ...drain, dueAfterMs }))
      : panes.rows;
    write('WriteRows', panesTable(consumer), rows);
    health.push(panes.health);
  } else {
    const { lastProgressMs } = options;
    const alerts = alertsOf(admitted, { ...config, consumer, lastProgressMs });
    write('WriteAlerts', ALERT_VERSIONS, drain ? alerts.apply(muteAlerts(drain)) : alerts);
  }
  if (isDirect) return;
  const samples = merged('Health', health);
  write('WriteHealth', HEALTH_SAMPLES, isBounded ? samples.apply(totalHealth()) : samples);
}

function applyWindows(
  admitted: Admitted,
  config: ConsumerConfig<WindowConsumer>,
  isBounded = false,
) {
  const { consumer, shiftMs } = config;
  const { early, late, allowedLatenessMs, mode } = consumer;
  const trigger = afterWatermark({ early: early && triggerOf(early), late: triggerOf(late) });
  // A batch has one pane, which some runners call the last only when no lateness is allowed.
  const timing = isBounded
    ? { trigger: afterWatermark({ late: never() }) }
    : { trigger, allowedLatenessMs };
  const window = shifted(consumer.window, shiftMs);
  return admitted
    .apply(intoWindows<KV<string, KeyedEvent>>({ window, mode, ...timing }))
    .apply(summarise<KeyedEvent>(consumer))
    .apply(label(config));
}
