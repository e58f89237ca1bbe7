kind: project
name: demo
---
kind: connection
name: Files
type: files
---
kind: mapping
name: Number
steps:
  - read: { connection: Files, path: in.csv }
  - sequence: id
  - write: { connection: Files, path: out.csv, ifExists: replace }
---
kind: process
name: Greet
input: { name: text }
output: { text: text }
steps:
  - assign: { output.text: "Hello {$input.name}" }
---
kind: taskflow
name: Count
state: { nights: { type: integer, default: 0 } }
output: { nights: integer }
steps:
  - assign: { state.nights: = $state.nights + 1, output.nights: = $state.nights }
---
kind: taskflow
name: Read
output: { text: text }
steps:
  - { call: Files.read, with: { path: late.txt }, into: temp.file }
  - assign: { output.text: = $temp.file.content }
---
kind: taskflow
name: Approve
input: { item: text }
output: { text: text }
steps:
  - { receive: Approval, access: anonymous, input: { by: text }, into: temp.answer }
  - assign: { output.text: "{$input.item} by {$temp.answer.by}" }
---
kind: taskflow
name: Turn
input: { tag: text }
state: { n: { type: integer, default: 0 } }
output: { text: text }
steps:
  - { receive: Go, access: anonymous }
  - assign: { state.n: = $state.n + 1, output.text: "{$input.tag} {$state.n}" }
