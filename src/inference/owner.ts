import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from '../proof/sha256.ts';
import type { Owner } from '../run/events.ts';

/** What `/proc` says, or null where there is no such entry (or no `/proc`). */
function proc(path: string, read: (path: string, encoding: 'utf8') => string = readFileSync): string | null {
  try {
    return read(`/proc/${path}`, 'utf8');
  } catch {
    return null;
  }
}

/** A process's start time, which tells it from a later one with the same id. A zombie has none. */
function startOf(pid: number): string | null {
  const stat = proc(`${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields?.[0] === 'Z' ? null : (fields?.[19] ?? null);
}

export function thisOwner(): Owner {
  // A process id means something only within one boot of one host, and one container on it.
  const place = [hostname(), proc('sys/kernel/random/boot_id'), proc('self/ns/pid', readlinkSync)];
  return { host: sha256(place.join('\n')).slice(0, 32), pid: process.pid, started: startOf(process.pid) };
}

/** True only on evidence. An owner on another host cannot be seen from here; a resume fences it instead. */
export function isAlive(owner: Owner): boolean {
  if (owner.host !== thisOwner().host) return false;
  if (owner.started !== null) return startOf(owner.pid) === owner.started;
  try {
    return process.kill(owner.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
