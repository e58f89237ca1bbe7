/** Informatica's results of a task, by a taskflow's names for them, as values over the result of a `runTask`. */
export function taskResults(result: string, name: string, started: string): [string, unknown][] {
  return Object.entries({
    Object_Name: name,
    Task_Id: name,
    Run_Id: `= $${result}.RunId`,
    Log_Id: `= $${result}.RunId`,
    Task_Status: `= util:decode($${result}.TaskStatus, 'Success', '1', 'Warning', '2')`,
    Success_Source_Rows: `= $${result}.SourceRows`,
    Failed_Source_Rows: 0,
    Success_Target_Rows: `= $${result}.TargetRows`,
    Failed_Target_Rows: `= $${result}.ErrorRows`,
    TotalTransErrors: `= $${result}.ErrorRows`,
    FirstErrorCode: 0,
    Error_Message: null,
    Start_Time: `= $${started}`,
    End_Time: '= current-dateTime()',
  });
}

/** Like `taskResults`, for a task that has failed and so has written nothing. */
export function failedTaskResults(fault: string, name: string, started: string): [string, unknown][] {
  return Object.entries({
    Object_Name: name,
    Task_Id: name,
    Run_Id: null,
    Log_Id: null,
    Task_Status: '3',
    Success_Source_Rows: 0,
    Failed_Source_Rows: 0,
    Success_Target_Rows: 0,
    Failed_Target_Rows: 0,
    TotalTransErrors: 0,
    FirstErrorCode: `= $${fault}.code`,
    Error_Message: `= $${fault}.reason`,
    Start_Time: `= $${started}`,
    End_Time: '= current-dateTime()',
  });
}
