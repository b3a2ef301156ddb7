import { onlyId } from './graph.js';
import { registerOperatorConstructor } from './sdk.js';
import type { IOperator, OperatorContext, proto, Receiver, WindowedValue } from './sdk.js';

export interface OperatorParts {
  transformId: string;
  step: proto.PTransform;
  context: OperatorContext;
}

/** One step of a running graph, as the SDK's bundle processor calls it. */
export abstract class Operator implements IOperator {
  readonly transformId: string;

  constructor(parts: OperatorParts) {
    this.transformId = parts.transformId;
  }

  async startBundle(): Promise<void> {}

  abstract process(element: WindowedValue<unknown>): Promise<void> | null;

  async finishBundle(): Promise<void> {}
}

export function registerOperator(urn: string, create: (parts: OperatorParts) => Operator): void {
  registerOperatorConstructor(urn, (transformId, step, context) =>
    create({ transformId, step, context }),
  );
}

/** Where a step with one output sends it. */
export function receiverOf({ step, context }: OperatorParts): Receiver {
  return context.getReceiver(onlyId(step.outputs));
}

/** The key coder and the windowing of a step's one input. */
export function inputOf({ step, context: { descriptor, pipelineContext } }: OperatorParts) {
  const { coderId, windowingStrategyId } = descriptor.pcollections[onlyId(step.inputs)]!;
  const keyCoder = pipelineContext.getCoder<string>(
    descriptor.coders[coderId]!.componentCoderIds[0]!,
  );
  return { keyCoder, windowing: descriptor.windowingStrategies[windowingStrategyId]! };
}
