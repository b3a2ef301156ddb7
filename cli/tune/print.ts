import { plural } from '../../model/text.js';
import { formatDuration } from '../../model/time/duration.js';
import type { Columns } from '../../store/relation.js';
import { commentedYaml } from '../../tools/commented-yaml.js';
import type { Section } from '../../tools/report.js';
import { roundUp } from '../../tools/tune/round-durations.js';
import type { Percentiles } from '../../tools/tune/survey.js';
import type { Point } from '../../tools/tune/sweep.js';
import type { TuneReport } from '../../tools/tune/tune.js';
import { countText, percentText, roughDuration } from '../common/figures.js';
import { tableLines } from '../common/table.js';
import { curveLines, type Dot } from './curve.js';

const SHOWN_PARTITIONS = 10;

type Placed = Pick<Point, 'delay_ms' | 'allowed_lateness_ms'>;

const inOrder = (a: Placed, b: Placed) =>
  a.delay_ms - b.delay_ms || a.allowed_lateness_ms - b.allowed_lateness_ms;
const isSame = (a: Placed, b: Placed) => inOrder(a, b) === 0;

/** The frontier, for `csv` and `jsonl`. */
export function frontierRows({ frontier, current, recommendation }: TuneReport): Section {
  const figures = Object.keys(current).map((name) => [
    name,
    name.endsWith('completeness') ? 'FLOAT64?' : 'INT64?',
  ]);
  const columns = {
    ...(Object.fromEntries(figures) as Columns),
    current: 'BOOL',
    recommended: 'BOOL',
  } as const;
  const rows = frontier.map((point) => ({
    ...point,
    current: isSame(point, current),
    recommended: isSame(point, recommendation),
  }));
  return { columns, pages: [rows] };
}

export function tuneLines(report: TuneReport): string[] {
  const { frontier, current } = report;
  const points = [...frontier.filter((point) => !isSame(point, current)), current].sort(inOrder);
  return [delayLines(report), frontierLines(report, points), curve(report, points), advice(report)]
    .filter((part) => part.length > 0)
    .flatMap((part, at) => (at > 0 ? ['', ...part] : part));
}

function delayLines({ consumer, events, partitions, ...report }: TuneReport): string[] {
  const row = (name: string, count: number, percentiles: Percentiles) =>
    [name, countText(count)].concat(Object.values(percentiles).map(roughDuration));
  const shown = partitions.length > 1 ? partitions.slice(0, SHOWN_PARTITIONS) : [];
  const rows = shown.map((one) => row(one.partition || '""', one.events, one.delay_percentiles_ms));
  const hidden = partitions.length - SHOWN_PARTITIONS;
  const basis =
    report.delay_basis === 'arrival'
      ? 'arrival minus event time'
      : 'distance behind the newest event, as there is no arrival field';
  return [
    `How late the events of ${consumer} are (${basis})`,
    ...tableLines(
      [shown.length > 0 ? 'partition' : '', 'events', ...Object.keys(report.delay_percentiles_ms)],
      [row('(all)', events, report.delay_percentiles_ms), ...rows],
      (column) => column > 0,
    ),
    ...(hidden > 0 ? [`Those are the slowest. --format json has ${countText(hidden)} more.`] : []),
    ...(report.amendments > 0
      ? [
          `Left out: ${plural(report.amendments, 'amendment')}, which no setting counts and latemark repair applies.`,
        ]
      : []),
  ];
}

function cellsOf(point: Point, events: number): Record<string, string> {
  const setting = {
    delay: formatDuration(point.delay_ms),
    lateness: formatDuration(point.allowed_lateness_ms),
  };
  const lost = {
    'too late': countText(point.too_late),
    share: percentText(point.too_late / events),
  };
  const latency = roughDuration(point.mean_latency_ms);
  const state = countText(point.peak_open_windows);
  if ('alerts' in point) {
    const [alerts, retracted] = [countText(point.alerts), countText(point.retracted)];
    const raised = { alerts, false: countText(point.false_alerts), retracted };
    return { ...setting, ...raised, ...lost, staleness: latency, keys: state };
  }
  const answers = {
    'first pane': percentText(point.first_pane_completeness),
    revisions: countText(point.late_accepted),
  };
  return { ...setting, ...answers, ...lost, latency, 'open windows': state };
}

function frontierLines({ events, current, recommendation }: TuneReport, points: Point[]): string[] {
  const header = Object.keys(cellsOf(current, events));
  const rows = points.map((point) => {
    const notes = [
      isSame(point, current) && 'C contract',
      isSame(point, recommendation) && 'R recommended',
    ];
    return [...Object.values(cellsOf(point, events)), notes.filter(Boolean).join(', ')];
  });
  const isCutShort = points.some((point) => (point.mean_latency_ms ?? 0) < 0);
  return [
    'What each setting would do',
    ...tableLines([...header, ''], rows, (column) => column < header.length),
    ...(isCutShort ? ['A latency is negative where the input ends before a window does.'] : []),
  ];
}

function curve({ kind, events, current, recommendation }: TuneReport, points: Point[]): string[] {
  // With lateness to spare nothing is too late, and the choice is about the first answer.
  const losesEvents = points.some((point) => point.too_late > 0);
  const errorOf = (point: Point) => {
    if ('alerts' in point) return point.false_alerts;
    return losesEvents ? point.too_late / events : 1 - point.first_pane_completeness!;
  };
  const dotsOf = (chosen: (point: Point) => boolean, mark: string): Dot[] =>
    points
      .filter((point) => chosen(point) && point.mean_latency_ms !== null)
      .map((point) => ({ x: point.mean_latency_ms!, y: errorOf(point), mark }));
  const latenesses = new Set(points.map((point) => point.allowed_lateness_ms));
  const lines = [
    ...[...latenesses].map((latenessMs) =>
      dotsOf((point) => point.allowed_lateness_ms === latenessMs, 'o'),
    ),
    dotsOf((point) => isSame(point, recommendation), 'R'),
    dotsOf((point) => isSame(point, current), 'C'),
  ];
  const missed = losesEvents ? 'Events too late' : 'Events missing from the first pane';
  const { x, y, label } = {
    window: { x: 'mean latency of the first answer', y: missed, label: percentText },
    absence: { x: 'mean staleness', y: 'False alerts', label: countText },
  }[kind];
  return curveLines(lines, { title: x, label: roughDuration }, { title: y, label });
}

function advice(report: TuneReport): string[] {
  const { consumer, target, events, current, recommendation } = report;
  const { too_late: tooLate, lateness_at_current_delay_ms: latenessMs } = recommendation;
  const cost =
    tooLate === null
      ? 'no setting that was tried is enough'
      : `${countText(tooLate)} of ${plural(events, 'event')} too late`;
  const paste = commentedYaml([
    [`  ${consumer}:`],
    [`    delay: ${formatDuration(recommendation.delay_ms)}`],
    [`    allowedLateness: ${formatDuration(recommendation.allowed_lateness_ms)}`],
  ]);
  const keeping = `Or keep delay: ${formatDuration(current.delay_ms)}, with allowedLateness: ${formatDuration(latenessMs)}.`;
  return [
    `So that ${target}% of events are not too late (${cost}), set under consumers:`,
    '',
    ...paste.split('\n'),
    ...tradeLines(report),
    ...(recommendation.delay_ms === current.delay_ms ? [] : [keeping]),
    `To keep ${target}% ahead of the watermark takes delay: ${formatDuration(roundUp(recommendation.ahead_of_watermark_delay_ms))}.`,
  ];
}

/** What lateness in place of delay costs, beside the delay that would do without it. */
function tradeLines({ frontier, current, recommendation }: TuneReport): string[] {
  const quick = frontier.find((point) => isSame(point, recommendation));
  const slow = frontier.find(
    (point) =>
      point.allowed_lateness_ms === current.allowed_lateness_ms &&
      point.delay_ms + point.allowed_lateness_ms >= recommendation.least_total_ms,
  );
  if (!quick || !slow || slow.delay_ms <= quick.delay_ms) return [];
  // The input ended before its windows did, so it shows no wait to compare.
  if ((quick.mean_latency_ms ?? 0) < 0) return [];
  const effectOf = (point: Point) =>
    'alerts' in point
      ? `alerts come after ${roughDuration(point.mean_latency_ms)}, ${countText(point.false_alerts)} of them false`
      : `first answers come after ${roughDuration(point.mean_latency_ms)}, with ${percentText(point.first_pane_completeness)} of the events`;
  return [
    `Then ${effectOf(quick)}.`,
    `Or keep allowedLateness: ${formatDuration(slow.allowed_lateness_ms)}, with delay: ${formatDuration(slow.delay_ms)}: ${effectOf(slow)}.`,
  ];
}
