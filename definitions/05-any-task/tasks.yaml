kind: task
name: dss_CONTACTS
description: Synchronises the contacts table with the file.
type: DSS
source: { connection: Files, path: contacts.csv, fields: { id: integer } }
target: { connection: Warehouse, table: contacts, mode: upsert, keys: [id] }
---
kind: task
name: drs_ACCOUNTS
description: Replicates the accounts that have changed, and creates the copy if it is missing.
type: DRS
source: { connection: Warehouse }
target: { connection: Warehouse, prefix: copy_ }
tables: [accounts]
incremental: changed_at
---
kind: task
name: dmask_CONTACTS
description: Contacts that are safe to hand to testers.
type: DMASK
source: { connection: Files, path: contacts.csv }
target: { connection: Files, path: out/contacts_masked.csv }
rules: { name: name, email: email, phone: phone }
---
kind: task
name: pcs_HEADCOUNT
description: Runs a workflow as PowerCenter exported it.
type: PCS
export: wf_HEADCOUNT.xml
workflow: wf_HEADCOUNT
connections: { DWH: Warehouse }
