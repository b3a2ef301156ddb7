// What a sorted run keeps of a file in place of one position, since it takes records from all over it.
import type { Place } from './sorter.js';

/** Records of one file that were sorted together. They are handed on by time, and then in order. */
export interface SortedPart {
  /** `[from, to)`, in records. */
  from: number;
  to: number;
  /** Their name in the ledger. */
  source: string;
  /** See `InputBatch`. */
  onlyFor?: string;
  /** Of their times and positions, which must be the same when they are read again. */
  crc: number;
  /** How many have not been handed on. */
  owed: number;
  /** The last record that each pass handed on, oldest first. A pass is one command's sort. */
  stops: Place[];
}

type Sorted = { sorted?: SortedPart[] };

/** An audit takes the passes before these for one, so that a followed file's state stays small. */
const PASSES_KEPT = 32;

export function owedParts({ sorted = [] }: Sorted): SortedPart[] {
  return sorted.filter(({ owed }) => owed > 0);
}

/** 0 if the run has sorted nothing. */
export function lastPassOf(files: Iterable<Sorted>): number {
  const parts = [...files].flatMap(({ sorted = [] }) => sorted);
  return parts.reduce((last, { stops }) => Math.max(last, stops.at(-1)?.pass ?? 0), 0);
}

/** Where the pass that handed a record on stopped. Undefined if none has. */
export function stopAfter({ stops }: SortedPart, sortMs: number, record: number) {
  return stops.find((stop) => (sortMs - stop.sortMs || record - stop.record) <= 0);
}

/** The number that an audit gives to a pass. */
export function rememberedPass(pass: number, lastPass: number): number {
  return Math.max(pass, lastPass - PASSES_KEPT);
}

/** Joins the parts that only forgotten passes tell apart, and drops those that no report needs. */
export function tidied(parts: SortedPart[], lastPass: number): SortedPart[] {
  const kept = parts.filter(({ onlyFor, owed }) => onlyFor === undefined || owed > 0);
  const isOld = ({ owed, stops }: SortedPart) =>
    owed === 0 && (stops.at(-1)?.pass ?? 0) <= lastPass - PASSES_KEPT;
  const [first, second, ...rest] = kept;
  if (!first || !second || !isOld(first) || !isOld(second)) return kept;
  return tidied(
    [{ ...second, from: first.from, stops: second.stops.slice(-1) }, ...rest],
    lastPass,
  );
}
