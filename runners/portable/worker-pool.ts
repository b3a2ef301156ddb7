import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';
import { methodOf } from '../grpc.js';
import { fnApi } from '../sdk-portable.js';

type Handler<Request> = handleUnaryCall<Request, { error: string }>;

/** Short-lived elements are most of a worker's garbage. */
const WORKER_FLAGS = ['--max-semi-space-size=64'];

/** Gives a runner on this machine the workers that it asks for, each in a process of its own. */
export class LoopbackPool {
  private readonly server = new Server();
  private readonly workers = new Map<string, ChildProcess>();

  /** `program` is the path of a worker's entry point, which sends a message once it has loaded. */
  constructor(private readonly program: string) {
    const service = fnApi.BeamFnExternalWorkerPool;
    const start: Handler<fnApi.StartWorkerRequest> = ({ request }, answer) => {
      const worker = this.startWorker(request);
      // A runner would wait for ever for a worker that failed to load.
      const failed = () => answer({ details: 'The worker ended as it started.' });
      worker.once('exit', failed).once('message', () => {
        worker.off('exit', failed);
        answer(null, { error: '' });
      });
    };
    const stop: Handler<fnApi.StopWorkerRequest> = ({ request }, answer) => {
      this.workers.get(request.workerId)?.kill();
      answer(null, { error: '' });
    };
    this.server.addService(
      { start: methodOf(service, 'StartWorker'), stop: methodOf(service, 'StopWorker') },
      { start, stop },
    );
  }

  /** Returns its address. */
  async listen(): Promise<string> {
    const bind = promisify(this.server.bindAsync.bind(this.server));
    return `127.0.0.1:${await bind('127.0.0.1:0', ServerCredentials.createInsecure())}`;
  }

  /** Resolves once no worker is left. */
  async close(): Promise<void> {
    this.server.forceShutdown();
    const workers = [...this.workers.values()];
    await Promise.all(workers.map((worker) => (worker.kill(), once(worker, 'exit'))));
  }

  private startWorker(request: fnApi.StartWorkerRequest): ChildProcess {
    const { workerId: id, controlEndpoint, loggingEndpoint } = request;
    const flags = [
      `--id=${id}`,
      `--control_endpoint=${controlEndpoint!.url}`,
      `--logging_endpoint=${loggingEndpoint?.url ?? ''}`,
    ];
    const worker = fork(this.program, flags, {
      execArgv: WORKER_FLAGS,
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    this.workers.set(id, worker);
    worker.on('exit', () => this.workers.get(id) === worker && this.workers.delete(id));
    return worker;
  }
}
