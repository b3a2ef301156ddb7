import { registerOperator, type Operator, type OperatorParts } from '../operator.js';
import { hosts, type Host } from '../step-context.js';
import type { StateEntry, StateWriter } from './state.js';
import type { Timeline } from './timeline.js';

export interface Limits {
  /** Keys times windows, in any one step. */
  maxOpenWindows: number;
  maxPartitions: number;
}

export interface DirectHost extends Host {
  readonly limits: Limits;
  /** The timeline of a transform's input. */
  clockOf(transformId: string): Timeline;
  /** The timeline that a transform which makes its own watermark drives. */
  timelineBelow(transformId: string): Timeline;
}

/** An operator that only the direct runner has. */
export interface DirectOperator extends Operator {
  save?(writer: StateWriter): void;
  restore?(entries: Iterable<StateEntry>): void;
  /** Acts on restored state, once every step below it has started. */
  catchUp?(): void;
  /** Figures for health. */
  report?(): unknown;
}

export interface DirectParts extends OperatorParts {
  host: DirectHost;
}

/** For a message: the outermost transform that holds the step, which is the one that a user named. */
export function ownerOf({ step }: DirectParts): string {
  return step.uniqueName.split('/')[0]!.replace(/^consumer:/, 'The consumer ');
}

export interface Replacement {
  /** Whether the steps below it follow its watermark in place of the source's. */
  ownsWatermark?: boolean;
  /** Whether its expansion does the same work, so that the replacement can be turned off. */
  isFastPath?: boolean;
}

/** By the URN of the transform that the direct runner runs as one operator of its own. */
export const replacements = new Map<string, Replacement>();

/** The stock runner and the worker share the SDK's registry, so their URNs must stay theirs. */
export function directUrn(urn: string): string {
  return `latemark:direct:${urn}`;
}

export function replaceOnDirectRunner(
  urn: string,
  create: (parts: DirectParts) => DirectOperator,
  replacement: Replacement = {},
): void {
  replacements.set(urn, replacement);
  registerOperator(directUrn(urn), (parts) =>
    create({ ...parts, host: hosts.get(parts.context.descriptor) as DirectHost }),
  );
}
