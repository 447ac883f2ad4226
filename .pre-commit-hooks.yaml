- id: memtend
  name: memtend check
  description: Refuse agent memory that holds a credential or a planted instruction.
  entry: memtend check
  args: ["."]
  language: python
  pass_filenames: false
  files: (^|/)(MEMORY\.md|USER\.md|CLAUDE\.md|AGENTS\.md|memory\.jsonl)$|(^|/)(memory|memories|memory-bank|agent-memory)/
