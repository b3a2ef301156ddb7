import type { Contract } from '../../contract/contract.js';
import { windowFinder } from '../../model/time/windows.js';
import type { Store } from '../../store/store.js';
import type { ReportInput } from '../history/input.js';
import type { WindowRange } from '../history/lineage.js';
import { BUCKETS, CellMap, Spill, type ScratchFile } from '../history/spill.js';
import { forEachRow, repairContractsOf, repairedEventsOf, versionsOf } from '../history/tables.js';
import { Candidates } from './candidates.js';
import type { Cell, RepairContext } from './cell.js';
import { splitWindows } from './closure.js';
import { Rereads } from './rereads.js';

export interface RepairSources extends WindowRange {
  /** Also takes rejected input that now parses. */
  rejected?: boolean;
  /** Reads rejected input and files with this contract, in place of the run's. */
  contract?: Contract;
  /** History to backfill. */
  input?: ReportInput;
}

type Part = Exclude<keyof Cell, 'window' | 'key'>;

/** Collects the events to repair, and all that the store holds of their keys and windows. */
export async function gatherCells(
  store: Store,
  { lineage, consumer, closedThrough }: RepairContext,
  sources: RepairSources,
  file: ScratchFile,
) {
  const { fromMs = -Infinity, toMs = Infinity } = sources;
  const windowOf = windowFinder(consumer.window);
  const spill = new Spill<[startMs: number, key: string, Part, unknown]>(file);
  const wanted = new CellMap(() => true);
  const span = { fromMs: Infinity, toMs: -Infinity };
  const want = (startMs: number, key: string) => {
    wanted.at(startMs, key);
    span.fromMs = Math.min(span.fromMs, startMs);
    span.toMs = Math.max(span.toMs, startMs + 1);
  };
  const keep = <Name extends Part>(
    startMs: number,
    key: string,
    part: Name,
    row: Cell[Name][number],
  ) => {
    if (wanted.has(startMs, key)) spill.add(startMs, key, [startMs, key, part, row]);
  };

  const contracts = {
    mended: sources.contract,
    ofRepairs: await repairContractsOf(store, lineage),
  };
  const rereads = new Rereads(consumer, Math.max(...closedThrough.values()), file);
  const candidates = new Candidates(store, lineage, consumer, contracts, {
    offer(candidate) {
      const { startMs } = windowOf(candidate.event_time);
      if (startMs < fromMs || startMs >= toMs) return false;
      want(startMs, candidate.key);
      keep(startMs, candidate.key, 'candidates', candidate);
      return true;
    },
    lookFor: (reading) => rereads.add(reading),
  });
  const range = { fromMs: sources.fromMs, toMs: sources.toMs };
  await candidates.readDiverted(range);
  if (sources.rejected) await candidates.readRejected();
  if (sources.input) await candidates.readFiles(sources.input);
  const reread = await rereads.find(store, lineage, new Set(contracts.ofRepairs.keys()));
  await forEachRow(splitWindows(store, consumer, range), (row) => want(row.window_start, row.key));

  if (span.fromMs < span.toMs) {
    await forEachRow(versionsOf(store, consumer, span), (row) =>
      keep(row.window_start, row.key, 'versions', row),
    );
    await forEachRow(repairedEventsOf(store, lineage, span), (row) =>
      keep(row.window_start, row.key, 'repaired', row),
    );
    const entries = store.ledger({
      consumer: consumer.name,
      lineageId: lineage.lineageId,
      ...span,
    });
    await forEachRow(
      entries,
      ({ fate, window_start, key, run_id, id, event_time, measure_values, written_at }) => {
        if (fate === 'counted')
          keep(window_start!, key!, 'counted', {
            run_id,
            id,
            event_time: event_time!,
            measure_values,
            written_at,
          });
      },
    );
  }

  function* cells(): Iterable<Cell> {
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const found = new CellMap<Cell>((startMs, key) => {
        return {
          window: windowOf(startMs),
          key,
          versions: [],
          counted: [],
          repaired: [],
          candidates: [],
        };
      });
      spill.each(bucket, ([startMs, key, part, row]) =>
        (found.at(startMs, key)[part] as unknown[]).push(row),
      );
      for (const cell of found.values()) {
        for (const candidate of cell.candidates) candidate.reread = reread.get(candidate.input_id);
        yield cell;
      }
    }
  }
  return { cells: cells(), unusable: candidates.unusable, filtered: candidates.filtered };
}
