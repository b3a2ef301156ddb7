// Without `events.revision`, an id that comes again is taken to be the same event. This finds the
// ids for which that is not so. It runs on every audit, so it keeps only hashes.
import { valueNamesOf } from '../../contract/values.js';
import { plural } from '../../model/text.js';
import { parseValues } from '../../store/measure-values.js';
import type { Lineage } from '../history/lineage.js';
import { BUCKETS, type ScratchFile } from '../history/spill.js';
import { checkHeap } from '../../runners/heap.js';

/** One of the things that came under an id. */
export interface Variant {
  key: string;
  window_start: number;
  measure_values: string | null;
}

export interface Conflict {
  id: string;
  variants: Variant[];
}

const EXAMPLES = 10;
const VARIANTS_SHOWN = 5;
/** For each event: its id's hash in two words, and the hash of its variant. */
const WORDS = 3;
const WORDS_PER_CHUNK = 512 * WORDS;

function hashOf(text: string, seed: number, factor: number): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), factor);
    hash ^= hash >>> 15;
  }
  return Math.imul(hash ^ text.length, factor);
}

const highOf = (id: string) => hashOf(id, 1, 0x2c1b3c6d);
const lowOf = (id: string) => hashOf(id, 2, 0x297a2d39);

export class IdConflicts {
  /** Of the first few. Call `illustrate` to fill them. */
  private readonly chosen = new Map<number, { low: number; conflict?: Conflict }>();
  private readonly comparable;
  private readonly buckets = Array.from({ length: BUCKETS }, () => ({
    words: new Int32Array(WORDS_PER_CHUNK),
    length: 0,
    chunks: [] as [offset: number, length: number][],
  }));

  constructor(
    private readonly file: ScratchFile,
    lineage: Lineage,
  ) {
    this.comparable = commonValues(lineage);
  }

  see(id: string, startMs: number, key: string, values: string | null): void {
    const high = highOf(id);
    const bucket = this.buckets[(high >>> 24) % BUCKETS]!;
    const { words } = bucket;
    const place = hashOf(key, startMs % 0x7fffffff, 0x2c1b3c6d);
    words[bucket.length++] = high;
    words[bucket.length++] = lowOf(id);
    words[bucket.length++] = hashOf(this.comparable(values) ?? '', place, 0x297a2d39);
    if (bucket.length < WORDS_PER_CHUNK) return;
    bucket.chunks.push(this.file.write(Buffer.from(words.buffer)));
    bucket.length = 0;
  }

  /** Call it once, after the last `see`. */
  count(): number {
    let count = 0;
    for (const { words: last, length, chunks } of this.buckets) {
      checkHeap();
      const words = new Int32Array(chunks.length * WORDS_PER_CHUNK + length);
      chunks.forEach((chunk, at) =>
        new Uint8Array(words.buffer).set(this.file.read(...chunk), at * last.byteLength),
      );
      words.set(last.subarray(0, length), words.length - length);
      for (const at of conflictsIn(words)) {
        count++;
        if (this.chosen.size < EXAMPLES) this.chosen.set(words[at]!, { low: words[at + 1]! });
      }
    }
    return count;
  }

  /** Takes the same events again, after `count`, and keeps those of a few conflicts. */
  illustrate(id: string, window_start: number, key: string, measure_values: string | null): void {
    const chosen = this.chosen.size > 0 ? this.chosen.get(highOf(id)) : undefined;
    if (!chosen || chosen.low !== lowOf(id)) return;
    const { variants } = (chosen.conflict ??= { id, variants: [] });
    const variant = { key, window_start, measure_values };
    const isKnown = variants.some((one) => JSON.stringify(one) === JSON.stringify(variant));
    if (!isKnown && variants.length < VARIANTS_SHOWN) variants.push(variant);
  }

  get examples(): Conflict[] {
    const conflicts = [...this.chosen.values()].flatMap(({ conflict }) => conflict ?? []);
    for (const { variants } of conflicts) variants.sort((a, b) => a.window_start - b.window_start);
    return conflicts.sort((a, b) => Number(a.id > b.id) - Number(a.id < b.id));
  }
}

/** Where each id that has two variants first stands. */
function conflictsIn(words: Int32Array): Set<number> {
  const found = new Set<number>();
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(words.length + 2))).fill(-1);
  for (let at = 0; at < words.length; at += WORDS) {
    let slot = (words[at + 1]! >>> 7) % slots.length;
    const isOther = (first: number) =>
      first >= 0 && (words[first] !== words[at] || words[first + 1] !== words[at + 1]);
    while (isOther(slots[slot]!)) slot = (slot + 1) % slots.length;
    if (slots[slot]! < 0) slots[slot] = at;
    else if (words[slots[slot]! + 2] !== words[at + 2]) found.add(slots[slot]!);
  }
  return found;
}

/** Events that were stored before a measure was added lack its value. */
function commonValues({ runs, consumer }: Lineage): (values: string | null) => string | null {
  const lists = runs.flatMap(({ contract }) =>
    contract.consumers
      .filter(({ name }) => name === consumer.name)
      .map((own) => valueNamesOf(contract, own)),
  );
  if (new Set(lists.map((names) => JSON.stringify(names))).size === 1) return (values) => values;
  const names = lists[0]!.filter((name) => lists.every((list) => list.includes(name)));
  return (text) => JSON.stringify(names.map((name) => parseValues(text)[name]));
}

export function conflictsNote(count: number): string {
  return `${plural(count, 'id')} came again with other values, or under another key or window. If the later one corrects the first, set events.revision. If they are different events, add a field to events.id`;
}
