import type { Command } from 'commander';
import { listModels } from '../../ollama/list-models.ts';
import { type ListFlags, printList, withListFormat } from '../list.ts';
import { endpointOption, withExamples } from '../options.ts';
import { note } from '../output.ts';

export function define(command: Command): void {
  withExamples(
    withListFormat(command.addOption(endpointOption())),
    'vouchlog models',
    'vouchlog models --endpoint http://127.0.0.1:11500 --json',
  ).action(async (flags: ListFlags & { endpoint: string }) => {
    const models = await listModels(flags.endpoint);
    await printList([models], flags, { columns: ['tag', 'digest', 'bytes', 'modifiedAt'], brief: ['tag', 'digest'] });
    if (models.length === 0) note('The daemon has no local model. Get one with "ollama pull".');
  });
}
