import type { Command } from 'commander';
import align from 'text-table';
import { VouchlogError } from '../../errors.ts';
import { type Played, scenes } from '../demo/scenes.ts';
import { setStage } from '../demo/stage.ts';
import { type JsonFlag, jsonOption, withExamples } from '../options.ts';
import { note, print, printJson } from '../output.ts';

const OPENING = `The daemon in this demo is SCRIPTED: no model runs, and its answers are fixed.
The HTTP transport, the checks and the ledger are real. The ledger and its key are temporary.`;

const CLOSING = `The same job on your own Ollama:
  vouchlog models
  vouchlog authorize --model TAG --digest HEX --threads 4 --by YOUR-TEAM > auth.json
  vouchlog review --auth auth.json src
  vouchlog verify`;

export function define(command: Command): void {
  withExamples(command.addOption(jsonOption()), 'vouchlog demo', 'vouchlog demo --json').action(
    async (flags: JsonFlag) => {
      const say = flags.json ? note : print;
      // Only an ordinary exit removes the temporary folder.
      process.once('SIGINT', () => process.exit(130));
      const stage = await setStage();
      const results: (Played['result'] & { title: string })[] = [];
      await say(OPENING);
      for (const [index, { title, story, play }] of scenes.entries()) {
        await say(`\n${index + 1}. ${title}\n   ${story}`);
        const { facts, asExpected, result } = await play(stage);
        await say(align(facts.map((fact) => [' ', ...fact])));
        if (!asExpected) throw new VouchlogError('assertion-failed', `The scene "${title}" did not end as it should.`);
        results.push({ title, ...result });
      }
      await (flags.json ? printJson({ daemon: 'scripted', scenes: results }) : print(`\n${CLOSING}`));
    },
  );
}
