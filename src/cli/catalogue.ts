/** Every command, by help heading. `commands/NAME.ts` defines it, and is loaded only when it runs. */
export const catalogue: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  'Start:': {
    demo: 'See the whole story in a temporary ledger, with nothing else installed',
    models: 'List the local models with their full digests',
    authorize: 'Print an authorization for one model',
  },
  'Run a model:': {
    review: 'Have the approved model review files or a change',
    'source-config': 'Check a configuration against a schema, then against the source',
    task: 'Run, serve or play a seeded UI task',
    gateway: 'Govern an existing Ollama or OpenAI client',
  },
  'Look:': {
    runs: 'List runs',
    show: 'Tell the story of one run',
    events: 'Print raw events',
    receipt: 'Print the receipt of a run',
    checkpoint: 'Say whether a run can be resumed',
    diff: 'Show which controls differ between two runs',
    query: 'Run read-only SQL on the documented views',
    ui: 'Open the explorer on loopback',
    report: 'Write the explorer as one HTML file',
  },
  'Check:': {
    verify: 'Check the whole ledger, or a bundle',
    replay: 'Re-derive a run step by step, with no model',
    assert: 'Fail unless the selected receipts hold',
    prove: 'Print an inclusion proof for one event',
    export: 'Write a bundle, the raw leaves or an attestation',
    seal: 'Print the current signed tree head',
    key: 'Print, generate or rotate a key',
  },
  'Keep:': {
    append: 'Append application events from standard input',
    revoke: 'Stop an authorization for all later requests',
    erase: 'Remove the retained content of runs',
    backup: 'Write a verified copy of the ledger',
    copy: 'Copy the ledger to another store',
    rebuild: 'Rebuild the projections from the events',
    recover: 'Set a damaged ledger aside and start its successor',
  },
};
