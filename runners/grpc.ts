import { Client, credentials, Metadata } from '@grpc/grpc-js';
import type { ClientDuplexStream, MethodDefinition } from '@grpc/grpc-js';
import type { IMessageType } from '@protobuf-ts/runtime';

/** A service as the SDK generated it. */
interface Service {
  typeName: string;
  methods: { name: string; I: IMessageType<object>; O: IMessageType<object> }[];
}

type Method<Request, Response> = MethodDefinition<Request, Response>;

/** Describes one of a service's methods to gRPC. */
export function methodOf<Request extends object, Response extends object>(
  service: Service,
  name: string,
): Method<Request, Response> {
  const method = service.methods.find((candidate) => candidate.name === name)!;
  const bufferOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return {
    path: `/${service.typeName}/${name}`,
    // Only a server reads these two, and ours has no streams.
    requestStream: false,
    responseStream: false,
    requestSerialize: (request) => bufferOf(method.I.toBinary(request)),
    requestDeserialize: (bytes) => method.I.fromBinary(bytes) as Request,
    responseSerialize: (response) => bufferOf(method.O.toBinary(response)),
    responseDeserialize: (bytes) => method.O.fromBinary(bytes) as Response,
  };
}

const CHANNEL_OPTIONS = {
  // At gRPC's default of 4 MB, a larger bundle hangs the job.
  'grpc.max_receive_message_length': -1,
  'grpc.max_send_message_length': -1,
  'grpc.enable_http_proxy': 0,
  // Each connection has a socket of its own, so paused data never blocks control or state.
  'grpc.use_local_subchannel_pool': 1,
};

/** A plain-text gRPC connection, which is what Beam's job and worker protocols use. */
export class Connection {
  private readonly client: Client;
  private readonly metadata = new Metadata();

  constructor(address: string, workerId?: string) {
    this.client = new Client(address, credentials.createInsecure(), CHANNEL_OPTIONS);
    if (workerId !== undefined) this.metadata.add('worker_id', workerId);
  }

  call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      this.client.makeUnaryRequest(...partsOf(method), request, this.metadata, (error, response) =>
        error ? reject(error) : resolve(response!),
      );
    });
  }

  read<Request, Response>(method: Method<Request, Response>, request: Request) {
    return this.client.makeServerStreamRequest(...partsOf(method), request, this.metadata);
  }

  duplex<Request, Response>(method: Method<Request, Response>) {
    return this.client.makeBidiStreamRequest(...partsOf(method), this.metadata);
  }

  close(): void {
    this.client.close();
  }
}

/** A stream's messages with their type, which Node's iterator loses. */
export function messagesOf<Request, Response>(
  stream: ClientDuplexStream<Request, Response>,
): AsyncIterable<Response> {
  return stream;
}

function partsOf<Request, Response>(method: Method<Request, Response>) {
  return [method.path, method.requestSerialize, method.responseDeserialize] as const;
}
