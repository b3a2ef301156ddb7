import type { InputBatch } from '../formats/input.js';
import { defineFlatMap } from '../runners/dofn.js';
import { decodeJson, encodeJson, transform, unboundedCollection } from '../runners/graph.js';
import type { Transform } from '../runners/graph.js';
import { BytesCoder, proto, type PCollection, type Root } from '../runners/sdk.js';

/** What a runner is to see next: input, or a new watermark. */
export type StreamStep = { batch: InputBatch } | { watermarkMs: number };

/** Beam's end of time. */
const MAX_TIMESTAMP = 9223372036854775n;

const decodeBatch = defineFlatMap<null, Uint8Array, InputBatch>('Decode', (_, { emit }) => ({
  process: (bytes) => emit.main(decodeJson(bytes)),
}));

/** Beam's TestStream: the runner plays the steps in order, then ends the input. */
export function readTestStream(
  steps: readonly StreamStep[],
): Transform<Root, PCollection<InputBatch>> {
  const play = transform('TestStream', (_: Root, pipeline, self) => {
    // Bytes are the one coding that every runner reads in the same way.
    const coderId = pipeline.getCoderId(BytesCoder.INSTANCE);
    const payload = proto.TestStreamPayload.toBinary({ coderId, events: eventsOf(steps) });
    self.spec = { urn: 'beam:transform:teststream:v1', payload };
    self.environmentId = '';
    return unboundedCollection(pipeline, BytesCoder.INSTANCE);
  });
  return transform('Read', (root) => root.apply(play).apply(decodeBatch(null)));
}

function eventsOf(steps: readonly StreamStep[]): proto.TestStreamPayload_Event[] {
  // An element is stamped with the watermark, as a message is with its publish time.
  let timestamp = -MAX_TIMESTAMP;
  const advanceTo = (newWatermark: bigint) => {
    timestamp = newWatermark;
    return { oneofKind: 'watermarkEvent', watermarkEvent: { newWatermark, tag: '' } } as const;
  };
  const events = steps.map((step): proto.TestStreamPayload_Event['event'] => {
    if ('watermarkMs' in step) return advanceTo(BigInt(step.watermarkMs));
    const elements = [{ encodedElement: encodeJson(step.batch), timestamp }];
    return { oneofKind: 'elementEvent', elementEvent: { elements, tag: '' } };
  });
  return [...events, advanceTo(MAX_TIMESTAMP)].map((event) => ({ event }));
}
