import type { ClientDuplexStream } from '@grpc/grpc-js';
import { Connection, messagesOf, methodOf } from '../grpc.js';
import { fnApi } from '../sdk-portable.js';

/** Encoded elements for a step, or encoded timers when it has a `timerFamilyId`. */
export interface Chunk {
  transformId: string;
  timerFamilyId?: string;
  bytes: Uint8Array;
  isLast: boolean;
}

/** Reading stops while a bundle has this much waiting. */
const MAX_WAITING_BYTES = 32 * 1024 * 1024;

/** One bundle's input. It may start to arrive before the bundle does. */
class Inbox {
  private readonly chunks: Chunk[] = [];
  private waitingBytes = 0;
  private failure: Error | undefined;
  private wakeReader = () => {};
  private wakeWriter = () => {};

  async put(chunk: Chunk): Promise<void> {
    if (this.failure) return;
    this.chunks.push(chunk);
    this.waitingBytes += chunk.bytes.length;
    this.wakeReader();
    if (this.waitingBytes > MAX_WAITING_BYTES) {
      await new Promise<void>((resolve) => (this.wakeWriter = resolve));
    }
  }

  async take(): Promise<Chunk> {
    while (this.chunks.length === 0) {
      if (this.failure) throw this.failure;
      await new Promise<void>((resolve) => (this.wakeReader = resolve));
    }
    const chunk = this.chunks.shift()!;
    this.waitingBytes -= chunk.bytes.length;
    if (this.waitingBytes <= MAX_WAITING_BYTES) this.wakeWriter();
    return chunk;
  }

  /** Drops what waits and what is still to come. */
  fail(failure: Error): void {
    this.failure = failure;
    this.chunks.length = 0;
    this.wakeReader();
    this.wakeWriter();
  }
}

/**
 * Carries every bundle's elements and timers. The SDK's channel stops at 4 MB, handles messages
 * out of order and has no timers.
 */
export class DataChannel {
  private readonly stream: ClientDuplexStream<fnApi.Elements, fnApi.Elements>;
  private readonly inboxes = new Map<string, Inbox>();
  private failure: Error | undefined;

  constructor(address: string, workerId: string) {
    this.stream = new Connection(address, workerId).duplex(methodOf(fnApi.BeamFnData, 'Data'));
    const fail = (cause?: unknown) => {
      this.failure = new Error('The runner closed the data channel.', { cause });
      for (const inbox of this.inboxes.values()) inbox.fail(this.failure);
    };
    this.route().then(fail, fail);
  }

  take(instructionId: string): Promise<Chunk> {
    return this.inboxOf(instructionId).take();
  }

  /** It must not wait for room: Flink reads a bundle's output only once the bundle has ended. */
  send(instructionId: string, chunk: Chunk): void {
    if (this.failure) throw this.failure;
    const { transformId, timerFamilyId, bytes, isLast } = chunk;
    const address = { instructionId, transformId, isLast };
    const elements =
      timerFamilyId === undefined
        ? { data: [{ ...address, data: bytes }], timers: [] }
        : { data: [], timers: [{ ...address, timerFamilyId, timers: bytes }] };
    this.stream.write(elements);
  }

  finish(instructionId: string): void {
    this.inboxes.delete(instructionId);
  }

  /** The runner may go on sending a failed bundle's input. */
  abandon(instructionId: string): void {
    this.inboxOf(instructionId).fail(new Error(`The bundle ${instructionId} has failed.`));
  }

  private async route(): Promise<void> {
    for await (const { data, timers } of messagesOf(this.stream)) {
      for (const { instructionId, transformId, data: bytes, isLast } of data) {
        await this.inboxOf(instructionId).put({ transformId, bytes, isLast });
      }
      for (const { instructionId, timers: bytes, ...address } of timers) {
        await this.inboxOf(instructionId).put({ ...address, bytes });
      }
    }
  }

  private inboxOf(instructionId: string): Inbox {
    let inbox = this.inboxes.get(instructionId);
    if (!inbox) this.inboxes.set(instructionId, (inbox = new Inbox()));
    if (this.failure) inbox.fail(this.failure);
    return inbox;
  }
}
