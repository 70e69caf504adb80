import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { exitCodes, VouchlogError } from '../errors.ts';
import { catalogue } from './catalogue.ts';
import { note } from './output.ts';

const FLAGS_WITH_VALUE = new Set(['--ledger', '--key']);

/** Moves shared flags that stand before the command's name behind it, where the command declares them. */
function commandFirst(args: readonly string[]): string[] {
  const at = args.findIndex((arg, index) => !arg.startsWith('-') && !FLAGS_WITH_VALUE.has(args[index - 1] ?? ''));
  if (at <= 0) return [...args];
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return [...args.slice(at, end), ...args.slice(0, at), ...args.slice(end)];
}

async function main(args: readonly string[]): Promise<void> {
  const program = new Command('vouchlog')
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text) => note(text.trimEnd()) })
    .addHelpText('after', '\nNew here? Run "vouchlog demo". For examples, run "vouchlog help COMMAND".');
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const [heading, commands] of Object.entries(catalogue)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      if (name === wanted) (await import(`./commands/${name}.ts`)).define(command);
    }
  }
  await program.parseAsync(args, { from: 'user' });
}

main(commandFirst(process.argv.slice(2))).catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitCodes['invalid-input'];
  } else if (error instanceof VouchlogError) {
    note(`vouchlog: ${error.message}`);
    process.exitCode = exitCodes[error.code];
  } else {
    // Exit 1 is a verdict, so a fault of our own must not end with it.
    note(`vouchlog: unexpected error: ${error instanceof Error ? error.stack : error}`);
    process.exitCode = 70;
  }
});
