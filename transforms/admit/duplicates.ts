import { crc32 } from 'node:zlib';
import type { Admissible } from '../../model/time/admission.js';
import { windowFinder } from '../../model/time/windows.js';
import { Batcher } from '../../runners/batches.js';
import { batchCoder, jsonCoder, keyedCoder } from '../../runners/coders.js';
import { defineFlatMap } from '../../runners/dofn.js';
import { windowIntoGlobal } from '../../runners/flatten.js';
import { intoHeldWindows } from '../../runners/held-windows.js';
import type { PCollection } from '../../runners/sdk.js';
import { addUnseenToLarge, LARGE_SET_PARTS, partsOfLarge } from '../../runners/seen-texts.js';
import { defineStatefulDoFn } from '../../runners/stateful-dofn.js';
import { shifted } from '../time-shift.js';
import type { Events, KeyedEvents } from './gate.js';
import type { AdmitSettings } from './options.js';

/** Elements of one window, and for each whether it is the first with its id. */
export interface Checked {
  events: Admissible[];
  areNew: boolean[];
}

/** Spreads a window's ids over workers, whatever their keys. Each costs a call to save its state. */
const SHARDS = 1024;
/** How many of a bundle's elements wait, so that each shard gets several. */
const EVENTS_HELD = 100_000;

/** The length keeps one key and id from looking like another. */
function identityOf({ key, id }: Admissible): string | null {
  return id == null ? null : `${key.length} ${key}${id}`;
}

type Sharding = AdmitSettings & { isAcrossKeys?: boolean };

const shard = defineFlatMap<Sharding, KeyedEvents, KeyedEvents>(
  'Shard',
  ({ window, shiftMs, isAcrossKeys }, context) => {
    const find = windowFinder(window);
    const batcher = new Batcher<string, Admissible>(context, EVENTS_HELD, (value, key) =>
      context.emit.main({ key, value }, value.items[0]!.timeMs + shiftMs),
    );
    return {
      process({ value: { items, holdMs } }) {
        const { endMs } = find(items[0]!.timeMs);
        for (const event of items) {
          const identity = isAcrossKeys ? event.id : identityOf(event);
          const place = crc32(identity ?? String(event.timeMs)) % SHARDS;
          batcher.add(`${endMs} ${place}`, event, holdMs);
        }
      },
      finishBundle: batcher.flush,
    };
  },
  keyedCoder(batchCoder()),
);

const deduplicate = defineStatefulDoFn<null, Events, string[], { checked: Checked }>(
  'Deduplicate',
  { coders: { checked: jsonCoder() }, timer: false, parts: LARGE_SET_PARTS },
  (_, { emit }) => ({
    partsFor: (batches, state) =>
      partsOfLarge(
        state,
        batches.flatMap(({ items }) => items.map(identityOf)),
      ),
    process(_key, batches, state) {
      const events = batches.flatMap(({ items }) => items);
      emit.checked({ events, areNew: addUnseenToLarge(state, events.map(identityOf)) });
    },
  }),
);

const passAll = defineFlatMap<null, KeyedEvents, Checked>('PassAll', (_, { emit }) => ({
  process: ({ value: { items, holdMs } }) =>
    emit.main({ events: items, areNew: items.map(() => true) }, holdMs),
}));

/** Brings the elements of one id and window together, for a stateful step. */
export function shardedById(batches: PCollection<KeyedEvents>, settings: Sharding) {
  // Flink holds a stateful step's watermark at its window's end until the state expires. In the
  // plain window that would keep back every on-time row for the allowed lateness.
  const windowing = {
    window: shifted(settings.window, settings.shiftMs),
    stretchMs: settings.allowedLatenessMs,
  };
  return batches
    .apply(shard(settings))
    .apply(intoHeldWindows<KeyedEvents>('IdWindow', windowing, keyedCoder(batchCoder())));
}

/** Marks the copies. The output is in the global window, and stamped to hold the watermark. */
export function checkedForCopies(batches: PCollection<KeyedEvents>, settings: AdmitSettings) {
  if (!settings.removeDuplicates) return batches.apply(passAll(null));
  const { checked } = shardedById(batches, settings).apply(deduplicate(null));
  return windowIntoGlobal('UnwindowChecked', checked);
}
