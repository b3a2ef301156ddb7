import { jsonCoder } from '../coders.js';
import { transform, unboundedCollection, type Transform } from '../graph.js';
import { Operator, receiverOf } from '../operator.js';
import { impulse, type PCollection, type Receiver, type Root } from '../sdk.js';
import { asGlobalValue } from '../step-context.js';
import { replaceOnDirectRunner, type DirectParts } from './operator.js';

export const INPUT_URN = 'latemark:transform:input:v1';

/** The stream that is handed to the direct runner as its `input`. */
export function readInput<T>(): Transform<Root, PCollection<T>> {
  return transform('Read', (_, pipeline, self) => {
    self.spec = { urn: INPUT_URN, payload: new Uint8Array() };
    return unboundedCollection(pipeline, jsonCoder<T>());
  });
}

/** A root of the graph. The whole run is one bundle, which stays open until `onOpen` settles. */
export class RootOperator extends Operator {
  private readonly receiver: Receiver;
  /** Called once every operator has started. */
  onOpen: () => Promise<void> = () => Promise.resolve();

  constructor(
    parts: DirectParts,
    readonly isImpulse: boolean,
  ) {
    super(parts);
    this.receiver = receiverOf(parts);
  }

  process(): null {
    throw new Error('A root has no input.');
  }

  push(value: unknown): void {
    void this.receiver.receive(asGlobalValue(value));
  }

  override finishBundle(): Promise<void> {
    return this.onOpen();
  }
}

replaceOnDirectRunner(INPUT_URN, (parts) => new RootOperator(parts, false));
replaceOnDirectRunner(impulse.urn, (parts) => new RootOperator(parts, true));
