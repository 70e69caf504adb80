import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../../proof/parse-json.ts';

/** One .gitignore, and the way from its folder down to the folder being judged. */
interface Layer {
  readonly rules: Ignore;
  readonly way: string;
}

/** Whether the entry at an absolute path is ignored in its own right, whatever holds for the folders above it. */
export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const newRules = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true });

/** Reads the .gitignore files under `root`, and those above it in the same repository. */
export function gitignoreUnder(root: string): IsIgnored {
  const top = repositoryOf(root) ?? root;
  const known = new Map<string, readonly Layer[]>();
  const layersOf = (folder: string): readonly Layer[] => {
    let layers = known.get(folder);
    if (!layers) {
      const above = folder === top ? [] : layersOf(dirname(folder));
      layers = [...ownLayer(folder), ...above.map((layer) => descend(layer, basename(folder)))];
      known.set(folder, layers);
    }
    return layers;
  };
  return (path, isFolder) => {
    for (const { rules, way } of layersOf(dirname(path))) {
      const { ignored, unignored } = rules.test(`${way}${basename(path)}${isFolder ? '/' : ''}`);
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}

export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

function ownLayer(folder: string): Layer[] {
  const path = join(folder, '.gitignore');
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return [{ rules: newRules().add(rulesIn(readFileSync(path))), way: '' }];
}

/** One Latin-1 comment must not switch a whole file of rules off. */
function rulesIn(bytes: Buffer): string {
  return bytes.includes(0) ? decodeText(bytes) : new TextDecoder().decode(bytes);
}

/** An ignored folder is entered when the user names it or a nearer file lifts the rule; it then hides nothing. */
function descend({ rules, way }: Layer, name: string): Layer {
  const deeper = `${way}${name}/`;
  if (!rules.ignores(deeper)) return { rules, way: deeper };
  const foldersAtThisDepth = `/${deeper.replace(/[^/]+/g, '*')}`;
  return { rules: newRules().add(rules).add(`!${foldersAtThisDepth}`), way: deeper };
}
