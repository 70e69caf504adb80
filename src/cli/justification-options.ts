import type { Command } from 'commander';

export function withJustification(command: Command): Command {
  return command
    .requiredOption('--reason <text>', 'why; recorded for ever')
    .option('--by <name>', 'who (default: your user name)');
}
