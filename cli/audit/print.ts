import { plural } from '../../model/text.js';
import { formatTime } from '../../model/time/time-text.js';
import { PANE_COLUMNS } from '../../store/panes.js';
import { pick, type Columns, type Row } from '../../store/relation.js';
import type { AuditReport } from '../../tools/audit/audit.js';
import type { CheckResult, Failure } from '../../tools/audit/findings.js';
import type { Conflict } from '../../tools/audit/id-conflicts.js';
import type { ConsumerSummary, WindowSummary } from '../../tools/audit/summary.js';
import { gapText } from '../../tools/causal/sequence-gaps.js';
import type { Section } from '../../tools/report.js';
import type { Format } from '../common/options.js';
import { printLines, printRows } from '../common/output.js';
import { printReport } from '../common/report-json.js';
import { inert } from '../common/terminal.js';

const WINDOWS_LISTED = 40;
const GAPS_LISTED = 5;
const CONFLICTS_LISTED = 5;
const STORY = ['first_pane', 'revised', 'repaired', 'published', 'missing', 'exact'];
const COUNTS = ['keys', ...STORY, 'pending', 'overcounted', 'sequence_gaps'];
const STAGES = ['first_pane', 'published', 'exact'] as const;

export async function printAudit(report: AuditReport, format: Format): Promise<void> {
  if (format === 'json') return printReport(report);
  if (format !== 'table')
    return printRows(
      report.consumers.map((one) => section(one, one.windows)),
      format,
    );
  for (const summary of report.consumers) {
    const listed = worthListing(summary.windows);
    await printRows([section(summary, listed)], 'table');
    await printLines([...summaryLines(summary, listed.length).map(inert), '']);
  }
  const count = (status: string) => report.checks.filter((check) => check.status === status).length;
  const unsupported = count('unsupported') > 0 ? `, ${count('unsupported')} unsupported` : '';
  await printLines([
    ...report.checks.flatMap(checkLines).map(inert),
    '',
    `The audit ${report.ok ? 'passed' : 'FAILED'}: ${plural(count('passed'), 'check')} passed, ${count('failed')} failed${unsupported}.`,
  ]);
}

export function failureText({ consumer, key, window_start, message }: Failure): string {
  const window =
    window_start === null ? '' : `, key ${JSON.stringify(key)}, window ${formatTime(window_start)}`;
  return `${consumer}${window}: ${message}.`;
}

/** A long history shows the windows whose first answer was furthest from the batch's. */
function worthListing(windows: WindowSummary[]): WindowSummary[] {
  const error = (window: WindowSummary) => Math.abs(window.exact - window.first_pane);
  const worst = new Set(windows.toSorted((a, b) => error(b) - error(a)).slice(0, WINDOWS_LISTED));
  return windows.filter((window) => worst.has(window));
}

function section({ consumer }: ConsumerSummary, windows: WindowSummary[]): Section {
  const sums = Object.keys(windows[0]?.sums ?? {});
  const columns: Columns = pick(PANE_COLUMNS, ['consumer', 'window_start', 'window_end']);
  for (const name of COUNTS) columns[name] = 'INT64';
  for (const name of sums) for (const stage of STAGES) columns[`${name}_${stage}`] = 'NUMERIC';
  const rows = windows.map(({ sums: totals, ...counts }) => {
    const row: Row = { consumer, ...counts };
    for (const name of sums)
      for (const stage of STAGES) row[`${name}_${stage}`] = totals[name]![stage];
    return row;
  });
  const rare = ['pending', 'overcounted', 'sequence_gaps'].filter((name) =>
    rows.some((row) => row[name] !== 0),
  );
  const money = sums.slice(0, 1).flatMap((name) => [`${name}_published`, `${name}_exact`]);
  const brief = ['window_start', ...STORY, ...rare, ...money];
  return { title: consumer, columns, brief, pages: [rows] };
}

function summaryLines(summary: ConsumerSummary, listed: number): string[] {
  const { exact, published, missing, first_pane_completeness: completeness, windows } = summary;
  const { open_windows: open, uncovered_windows: uncovered, overcounted, conflicts } = summary;
  const gaps = summary.sequence_gaps ?? [];
  const number = (count: number) => count.toLocaleString('en-US');
  const share =
    completeness === null
      ? ''
      : ` First panes held ${Math.floor(completeness * 10_000 + 1e-6) / 100}%.`;
  return [
    windows.length > listed
      ? `These ${listed} of ${number(windows.length)} windows changed most. --format csv lists all.`
      : '',
    `A batch counts ${plural(exact, 'event')}: ${number(published)} published, ${number(missing)} missing.${share}`,
    overcounted > 0
      ? `${plural(overcounted, 'published event')} should not count, as ${conflicts === null ? 'a higher revision has come' : 'two jobs both counted them'}. A repair removes them.`
      : '',
    conflicts
      ? `Conflicts: ${plural(conflicts, 'id')} came again as something else, so totals may be wrong. See events.revision.`
      : '',
    ...summary.conflict_examples.slice(0, CONFLICTS_LISTED).map(conflictText),
    open > 0 ? `Left out: ${plural(open, 'window')} still open.` : '',
    uncovered > 0 ? `Left out: ${plural(uncovered, 'window')} that the ledger does not cover.` : '',
    ...gaps.slice(0, GAPS_LISTED).map((gap) => `Known to be incomplete: ${gapText(gap)}.`),
    gaps.length > GAPS_LISTED
      ? `--format json lists all ${plural(gaps.length, 'sequence gap')}.`
      : '',
  ].filter(Boolean);
}

function conflictText({ id, variants }: Conflict): string {
  const texts = variants.map(({ key, window_start, measure_values }) =>
    `key ${JSON.stringify(key)} at ${formatTime(window_start)} ${measure_values ?? ''}`.trim(),
  );
  return `  ${JSON.stringify(id)}: ${texts.join('; ')}`;
}

function checkLines({ name, description, status, failed, failures, notes }: CheckResult): string[] {
  const mark = { passed: 'ok', failed: 'FAILED', unsupported: 'n/a' }[status];
  const details = [
    ...failures.map(failureText),
    ...(failed > failures.length ? [`and ${failed - failures.length} more.`] : []),
    ...notes.map((note) => `${note}.`),
  ];
  return [
    `${mark.padEnd(7)}${name.padEnd(21)}${description}`,
    ...details.map((line) => `         ${line}`),
  ];
}
