import type { v1 } from '@google-cloud/pubsub';
import { credentials, status } from '@grpc/grpc-js';
import { GoogleAuth, PassThroughClient } from 'google-auth-library';
import {
  codeOf,
  LatemarkError,
  messageOf,
  RunError,
  SIGN_IN,
  UsageError,
} from '../../contract/errors.js';

type ClientOptions = NonNullable<ConstructorParameters<typeof v1.SubscriberClient>[0]>;
type Kind = 'subscription' | 'topic';

export interface PubSubAddress {
  /** A short name, or `projects/PROJECT/subscriptions/NAME` (`topics` for a topic). */
  name: string;
  /** For a short name. Default: the environment's project, else the credentials'. */
  project?: string;
  /** `HOST:PORT` of a regional or private endpoint. */
  endpoint?: string;
}

/** A subscription or a topic, and how to reach it. */
export interface PubSubConnection {
  kind: Kind;
  path: string;
  endpoint: string;
  clientOptions: ClientOptions;
}

const SCOPES = ['https://www.googleapis.com/auth/pubsub'];

/** Reads a short name, which has no project, or a full one. */
export function parseName(kind: Kind, given: string): { project?: string; name: string } {
  const parts = new RegExp(`^(?:projects/([^/\\s]+)/${kind}s/)?([A-Za-z][\\w.~+%-]{2,254})$`);
  const [, project, name] = parts.exec(given) ?? [];
  if (name === undefined) {
    throw new UsageError(
      `${JSON.stringify(given)} is not a ${kind}'s name. Write NAME (a letter, then two or more letters, digits or -_.~+%) or projects/PROJECT/${kind}s/NAME.`,
    );
  }
  return { project, name };
}

export async function connectPubSub(kind: Kind, address: PubSubAddress): Promise<PubSubConnection> {
  const { project: namedProject, name } = parseName(kind, address.name);
  const { PUBSUB_EMULATOR_HOST, PUBSUB_PROJECT_ID, GOOGLE_CLOUD_PROJECT } = process.env;
  const emulator = address.endpoint === undefined && PUBSUB_EMULATOR_HOST;
  const endpoint = emulator || (address.endpoint ?? 'pubsub.googleapis.com:443');
  const [, host, port = '443'] = /^(?:https?:\/\/)?(.*?)(?::(\d+))?\/?$/.exec(endpoint)!;
  const auth = emulator ? undefined : await defaultCredentials();
  const projectId =
    namedProject ??
    (address.project ||
      (emulator && PUBSUB_PROJECT_ID) ||
      GOOGLE_CLOUD_PROJECT ||
      (await auth?.getProjectId().catch(() => undefined)));
  if (!projectId) {
    throw new UsageError(
      `Which project holds the ${kind} ${name}? Add --project, or write projects/PROJECT/${kind}s/${name}.`,
    );
  }
  // An emulator is never sent credentials, nor are any looked for.
  const access: object = emulator
    ? { authClient: new PassThroughClient(), sslCreds: credentials.createInsecure() }
    : {};
  const options = { projectId, servicePath: host, port: Number(port) };
  const clientOptions = { ...access, ...options, 'grpc.max_reconnect_backoff_ms': 5000 };
  return { kind, path: `projects/${projectId}/${kind}s/${name}`, endpoint, clientOptions };
}

async function defaultCredentials(): Promise<GoogleAuth> {
  const auth = new GoogleAuth({ scopes: SCOPES });
  try {
    await auth.getClient();
    return auth;
  } catch (error) {
    const file = process.env.GOOGLE_APPLICATION_CREDENTIALS;
    const problem = file
      ? `Cannot use the credentials in ${file}.`
      : 'No Google credentials found.';
    throw new RunError(`${problem} ${SIGN_IN} For an emulator, set PUBSUB_EMULATOR_HOST.`, {
      cause: error,
    });
  }
}

/** Whether the same call may succeed later with nothing changed. */
export function isTransient(error: unknown): boolean {
  const { UNAVAILABLE, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL } = status;
  const codes: unknown[] = [UNAVAILABLE, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL];
  return [...codes, status.CANCELLED].includes(codeOf(error));
}

/** Gives a failure of Pub/Sub a message that names the fix. */
export function explainPubSubError(error: unknown, connection: PubSubConnection): LatemarkError {
  if (error instanceof LatemarkError) return error;
  return new RunError(problemAndFix(error, connection), { cause: error });
}

function problemAndFix(error: unknown, { kind, path, endpoint }: PubSubConnection): string {
  const code = codeOf(error);
  const said = messageOf(error).trim();
  if (code === status.NOT_FOUND) {
    const topic = kind === 'subscription' ? ' --topic TOPIC' : '';
    return `The ${kind} ${path} does not exist. Check its name and project, or create it: gcloud pubsub ${kind}s create ${path}${topic}`;
  }
  if (code === status.PERMISSION_DENIED) {
    const role = `roles/pubsub.${kind === 'topic' ? 'publisher' : 'subscriber'}`;
    return `Pub/Sub refused access to ${path} (${said}). Grant the role: gcloud pubsub ${kind}s add-iam-policy-binding ${path} --member MEMBER --role ${role}`;
  }
  if (code === status.UNAUTHENTICATED || said.includes('Getting metadata from plugin failed')) {
    return `Pub/Sub did not accept the credentials (${said}). ${SIGN_IN}`;
  }
  if (code === status.FAILED_PRECONDITION && kind === 'subscription') {
    return `Cannot pull from ${path} (${said}). Use a pull subscription that is attached to its topic.`;
  }
  if (isTransient(error)) {
    return `Cannot reach Pub/Sub at ${endpoint} (${said}). Check the network, or that the emulator is running.`;
  }
  return `Pub/Sub failed on ${path}: ${said}`;
}
