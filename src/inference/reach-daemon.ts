import { Daemon } from '../ollama/daemon.ts';
import { parseEndpoint } from '../ollama/endpoint.ts';
import { type Refusal, refusal } from '../run/refusal.ts';

/** The daemon at an endpoint, or the refusal to record for it. No connection is made yet. Close the daemon after use. */
export function reachDaemon(endpoint = 'http://127.0.0.1:11434'): Daemon | Refusal {
  const parsed = parseEndpoint(endpoint);
  return 'url' in parsed ? new Daemon(parsed.url) : refusal('endpoint-not-loopback', 'endpoint', parsed.problem);
}
