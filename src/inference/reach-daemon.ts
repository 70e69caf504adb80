import { Daemon } from '../ollama/daemon.ts';
import { DEFAULT_ENDPOINT } from '../ollama/default-endpoint.ts';
import { parseEndpoint } from '../ollama/endpoint.ts';
import { type Refusal, refusal } from '../run/refusal.ts';

/** The daemon at an endpoint, or the refusal to record for it. No connection is made yet. Close the daemon after use. */
export function reachDaemon(endpoint: string = DEFAULT_ENDPOINT): Daemon | Refusal {
  const parsed = parseEndpoint(endpoint);
  return 'url' in parsed ? new Daemon(parsed.url) : refusal('endpoint-not-loopback', 'endpoint', parsed.problem);
}
