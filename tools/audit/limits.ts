import { plural } from '../../model/text.js';
import type { CellContext } from './cell.js';

/** Says what each check could not see. */
export function noteLimits(
  { findings, lineage, scan, input, isRevised }: CellContext,
  uncovered: number,
): void {
  const ordered = ['watermark_monotonic', 'fates', 'pane_timing'] as const;
  findings.apply('one_window', 'version_order', 'one_final_row', 'results_view');
  if (scan.entries === 0 && scan.holesThroughMs > -Infinity) {
    for (const check of [...ordered, 'duplicates', 'dead_letters'] as const)
      findings.note(check, 'there is no ledger');
    if (input !== 'none' && !isRevised)
      findings.note('input', 'there is no ledger, so the input stands in for it');
    if (input === 'unordered' && !isRevised)
      findings.note(
        'version_values',
        "the input is not in the run's order, so only complete totals are recomputed",
      );
  } else {
    for (const { isDirect, runner, leastLatenessMs, mostLatenessMs } of lineage.facts.values()) {
      if (isDirect) findings.apply(...ordered);
      else {
        for (const check of ordered)
          findings.note(check, `the ${runner} runner does not tell the ledger its watermark`);
        findings.note(
          'version_values',
          `the ${runner} runner keeps no order of arrival, so rows before the final one are only bounded`,
        );
      }
      if (isDirect && leastLatenessMs < mostLatenessMs) {
        findings.note(
          'fates',
          'the allowed lateness changed in mid-run, so any of its values is accepted',
        );
      }
    }
  }
  if (scan.holesThroughMs === -Infinity) findings.apply('duplicates', 'dead_letters', 'input');
  else if (input !== 'none' && isRevised)
    findings.note('input', 'revisions are compared only in the windows that the ledger covers');
  if (uncovered === 0) return findings.apply('version_values', 'missing_events');
  const remedy = isRevised ? '' : '; --input can stand in for it';
  for (const check of ['version_values', 'missing_events'] as const) {
    findings.note(check, `the ledger does not cover ${plural(uncovered, 'window')}${remedy}`);
  }
}
