/** Ollama forwards such a name to its hosted service, whatever is on disk. */
export function isCloudName(name: string): boolean {
  return /[:-]cloud$/i.test(name.trim());
}

/** The name that makes the daemon run this tag on this machine or fail. */
export function localName(tag: string): string {
  return `${tag}:local`;
}

/** Ollama matches names in any letter case. */
export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
