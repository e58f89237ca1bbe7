export const PROCESS_CAUSES = {
  'shell-command': 'Replace each command with steps: most move, copy or delete files, which a connection does.',
  'system-service': 'These call a service that is built into Informatica. Write a step that does the same.',
  'data-access-service': 'Write a `call` of a database connection for each statement. Its `sql` cannot be computed.',
  'unknown-action': 'The connection, as imported, lacks this action or input. Add it to the connector.',
  'record-update': 'Informatica saves a changed record by itself. Write the `call` that saves it.',
  'step-not-converted': 'Rewrite these steps. Each is kept under `original`, with what is wrong with it.',
  'credential-in-step':
    'A step or a parameter held a password or key, which was left out. Move it to a connection, as a secret.',
  'task-setting': 'A taskflow changes a setting that a task takes only from its own definition. Set it there.',
  'event-source': 'Give these a trigger: a schedule, a topic or a file.',
  'message-event': 'A message is posted to /active-bpel/services/runs/<RunId>/<Name>, and only a `receive` takes it.',
  'agent-access':
    'These were open to anyone who could reach an agent. Give their callers a login, or open them to all.',
  'access-rule': 'The importer does not know this setting, which may have kept callers out. Write their `access`.',
  'http-answer': "The answer to the caller differs from the original's. See whether any caller depends on that.",
  'parameter-set': 'A parameter set is not in an export. Give its values as defaults, or in a trigger.',
  'run-overlap': 'A schedule is skipped while a run is going, and a call is not. See that callers do not overlap.',
  'suspend-on-warning': 'A warning fails the run, and `resume` cannot go past it. Decide what should happen.',
  'group-members': 'An export does not say who is in a group or has a role. Add the users to project.yaml.',
  'ran-on-agent': 'These ran on an agent. Mark the connections that lead into your own network `private: true`.',
  'changed-timing': 'These do the same things, at other moments.',
  'never-reached': 'No run of the original could come to these steps, so they were left out.',
};
