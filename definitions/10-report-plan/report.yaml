kind: mapping
name: m_ReportName
description: Calls the procedure of one report, and records its result.
parameters:
  ReportNameVar: text
steps:
  - read: { rows: 1 }
  - derive: { report_name: $$ReportNameVar, run_at: SYSDATE }
  - procedure: { connection: Warehouse, name: invoke_report, args: { p_report_name: = report_name } }
  - derive: { error_message: Return_Value }
  - sequence: row_id
  - write: { connection: Warehouse, table: report_status, fields: [row_id, report_name, error_message, run_at] }
---
kind: task
name: MCK_ReportName_SP
type: MCT
mapping: m_ReportName
parameterFile: reports.prm
section: SDE_MCK_Forklift.WF:MCK_ReportName_SP.ST:MCK_ReportName_SP
