import type { InputBatch } from '../formats/input.js';
import type { Signal } from '../runners/direct/signals.js';
import type { StateEntry, StateWriter } from '../runners/direct/state.js';
import type { NewRow } from '../store/relation.js';
import type { INPUT_FILES } from '../store/tables.js';

/** What a source is told of the run that it joins. */
export interface Resumption {
  isFinalised: boolean;
  keepOpen: boolean;
  /** Consumers that begin now, beside others that go on. */
  newConsumers: readonly string[];
}

export type FileProgress = Omit<NewRow<typeof INPUT_FILES>, 'run_id'>;

/** Input for the direct runner. Checkpoints fall between signals. */
export interface Source {
  /** The subscription, or the kind of source. */
  readonly label: string;
  /** How long a result may wait for its checkpoint. */
  readonly checkpointEveryMs: number;
  /** Whether it is long enough to be worth more threads, and nothing waits to be acknowledged. */
  readonly isBulk?: boolean;
  /** Whether some of it cannot be read a second time. */
  readonly hasPipe?: boolean;
  /** Whether it has warned that what it read was not in order of arrival. */
  readonly wasOutOfOrder?: boolean;
  /** Takes back what `save` wrote. Called once, before `hasNewInput`. */
  restore(entries: Iterable<StateEntry>, run: Resumption): Promise<void> | void;
  /** False when everything that it offers has been read by this run before. */
  hasNewInput(): boolean;
  /** Ends at the end of input, or soon after `stop`. A live source yields `quiet` as it waits. */
  signals(stop: AbortSignal): AsyncIterable<Signal<InputBatch>> | Iterable<Signal<InputBatch>>;
  /** Writes its position after the last signal that it yielded, and says how far files have got. */
  save(writer: StateWriter): FileProgress[] | void;
  /** Everything up to the last `save` is durable, and may be acknowledged. */
  committed?(): void;
  /** The run has ended, for whatever reason. */
  close?(): Promise<void>;
  /** The share of the input that has been read, if it has an end. */
  progress?(): number;
}
