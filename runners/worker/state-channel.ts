import type { ClientDuplexStream } from '@grpc/grpc-js';
import { Connection, messagesOf, methodOf } from '../grpc.js';
import { fnApi } from '../sdk-portable.js';

interface Waiting {
  resolve(response: fnApi.StateResponse): void;
  reject(error: Error): void;
}

/** Reads and writes the runner's user state. Requests overlap, and are served in order. */
export class StateChannel {
  private readonly stream: ClientDuplexStream<fnApi.StateRequest, fnApi.StateResponse>;
  private readonly waiting = new Map<string, Waiting>();
  private requests = 0;
  private failure: Error | undefined;

  constructor(address: string, workerId: string) {
    this.stream = new Connection(address, workerId).duplex(methodOf(fnApi.BeamFnState, 'State'));
    const fail = (cause?: unknown) => {
      this.failure = new Error('The runner closed the state channel.', { cause });
      for (const waiting of this.waiting.values()) waiting.reject(this.failure);
    };
    this.route().then(fail, fail);
  }

  async read(instructionId: string, stateKey: fnApi.StateKey): Promise<Buffer> {
    const pages: Uint8Array[] = [];
    let continuationToken: Uint8Array = new Uint8Array();
    do {
      const request = { oneofKind: 'get', get: { continuationToken } } as const;
      const { response } = await this.ask({ instructionId, stateKey, request });
      if (response.oneofKind !== 'get')
        throw new Error('The runner answered a read with no state.');
      pages.push(response.get.data);
      ({ continuationToken } = response.get);
    } while (continuationToken.length > 0);
    return Buffer.concat(pages);
  }

  async append(instructionId: string, stateKey: fnApi.StateKey, data: Uint8Array): Promise<void> {
    await this.ask({ instructionId, stateKey, request: { oneofKind: 'append', append: { data } } });
  }

  async clear(instructionId: string, stateKey: fnApi.StateKey): Promise<void> {
    await this.ask({ instructionId, stateKey, request: { oneofKind: 'clear', clear: {} } });
  }

  private ask(request: Omit<fnApi.StateRequest, 'id'>): Promise<fnApi.StateResponse> {
    if (this.failure) return Promise.reject(this.failure);
    const id = String(this.requests++);
    this.stream.write({ id, ...request });
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  private async route(): Promise<void> {
    for await (const response of messagesOf(this.stream)) {
      const waiting = this.waiting.get(response.id);
      this.waiting.delete(response.id);
      if (response.error)
        waiting?.reject(new Error(`The runner's state failed: ${response.error}`));
      else waiting?.resolve(response);
    }
  }
}
