/** What each command's help opens with. */
export const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  'kev-serve': [
    'echo "You billed our card twice." | kev-serve ask "Which team?" --choice billing,technical',
    'kev-serve label inbox.csv "Which team?" --choice billing,delivery,technical',
    'kev-serve batch inbox.csv --questions inbox.taught.json --out answers.csv',
  ],
  ask: [
    'echo "WIN a prize" | kev-serve ask "Is this spam?"',
    'kev-serve ask "Which team?" --choice billing,technical mail/*.txt',
    'kev-serve ask "How urgent?" --scale low,medium,high --json < ticket.txt',
    'kev-serve ask --tags "billing=charges or refunds,delivery" ticket.txt',
  ],
  grep: [
    'tail -f app.log | kev-serve grep "Is this about a disk error?"',
    'kev-serve grep --top 3 "Is this about refunds?" faq.txt',
  ],
  label: ['kev-serve label inbox.csv "Which team?" --choice billing,delivery,technical'],
  batch: [
    'kev-serve batch inbox.csv "Which team?" --choice billing,technical --out teams.csv',
    'kev-serve batch inbox.csv --questions inbox.taught.json --out answers.csv',
  ],
  teach: [
    'kev-serve teach inbox.csv "Is the customer unhappy?" --label unhappy --max-error 10% --out inbox.taught.json',
  ],
  eval: ['kev-serve eval inbox.csv "Is the customer unhappy?" --label unhappy --report report.html'],
  serve: ['kev-serve serve', 'kev-serve serve --port 9000 --taught inbox.taught.json'],
  mcp: ['kev-serve mcp --print-config'],
  pull: ['kev-serve pull multilingual'],
  models: ['kev-serve models'],
  cache: ['kev-serve cache', 'kev-serve cache clear'],
  doctor: ['kev-serve doctor'],
  bench: ['kev-serve bench --seconds 1'],
};
