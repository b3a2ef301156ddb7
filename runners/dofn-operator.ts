import { DOFN_URN, instantiate, type DoFn } from './dofn.js';
import { Operator, registerOperator, type OperatorParts } from './operator.js';
import type { WindowedValue } from './sdk.js';
import { asGlobalValue, StepContext, type Link } from './step-context.js';

/** An operator that takes one value at a time, and emits as a DoFn does. */
export abstract class EmittingOperator extends Operator {
  readonly context: StepContext;
  abstract readonly take: Link;

  constructor(parts: OperatorParts) {
    super(parts);
    this.context = new StepContext(parts);
  }

  process(element: WindowedValue<unknown>): null {
    this.take(element.value, element);
    return null;
  }

  override finishBundle(): Promise<void> {
    return this.context.settled();
  }
}

/** Runs one of our stateless DoFns, on every runner. */
export class DoFnOperator extends EmittingOperator {
  readonly doFn: DoFn<unknown>;

  constructor(parts: OperatorParts) {
    super(parts);
    this.doFn = instantiate(parts.step, this.context);
  }

  readonly take: Link = (value, current) => {
    this.context.setCurrent(current);
    this.doFn.process(value);
  };

  override async finishBundle(): Promise<void> {
    this.context.current = asGlobalValue(undefined, this.context.current.timestamp);
    await this.doFn.finishBundle?.();
    await super.finishBundle();
  }
}

registerOperator(DOFN_URN, (parts) => new DoFnOperator(parts));
